// The look on screen: one frame as the settings change, or a few seconds in motion.

import { newestOnly, post } from "./api.js";
import { DARK, LIGHT } from "./pen.js";
import { picture, refresh, within } from "./player.js";
import { canvas, toPicture } from "./stage.js";
import { same, state, update, watch } from "./state.js";
import { start } from "./tasks.js";
import { reach } from "./tools.js";
import { context } from "./work.js";

update({ compare: "split", split: 0.5, layer: null, still: null, motion: null, lookFault: "" });

const checks = chequered();

/** The moving preview, while it is still what the settings would give. */
export function motion() {
  return same(state.motion?.recipe, recipe()) ? state.motion : null;
}

export function motionPicture(frame) {
  if (!showsLook() || !within(motion(), frame)) return null;
  return picture("motion_frame", { place: frame - motion().first }, motion().time);
}

export function isStale() {
  return needsStill() && !state.lookFault && !same(state.still?.key, [state.frame, ...recipe()]);
}

export async function previewMotion() {
  const made = { recipe: recipe(), time: Date.now() };
  update({ motion: null, playing: false });
  const span = await start("motion", { first: state.frame, layer: state.layer });
  if (!span) return;
  update({ motion: { ...made, ...span } });
  if (motion() && showsLook()) update({ frame: span.first, playing: true });
}

export function paintLook(pen, compare = state.compare) {
  const { shown, still, clip, playing } = state;
  const hasStill = still?.clip === clip && !playing && Math.abs(still.frame - shown.frame) < 3;
  const art = (motion() && shown.art) || (hasStill && still.picture);
  if (!art || compare === "before") return;
  const [width, height] = clip.size;
  const left = compare === "split" ? state.split * width : 0;
  const { context: drawing, unit } = pen;
  drawing.save();
  const side = new Path2D();
  side.rect(left, 0, width - left, height);
  drawing.clip(side);
  const ground = drawing.createPattern(checks, "repeat");
  ground.setTransform(new DOMMatrix().scale(unit));
  const { paper_colour, background } = state.work.look;
  if ([paper_colour?.toLowerCase(), background].includes("transparent")) pen.fill(side, ground, 1);
  drawing.drawImage(art, 0, 0);
  drawing.restore();
  if (compare === "split") paintDivider(pen, left, height);
}

export const divider = {
  isUnder(point) {
    const isSplit = point && state.compare === "split";
    return isSplit && Math.abs(point[0] - state.split * state.clip.size[0]) < 3 * reach();
  },
  cursor: () => "ew-resize",
  press: () => ({
    drag: ([x]) => update({ split: Math.min(Math.max(x / state.clip.size[0], 0), 1) }),
  }),
};

function paintDivider(pen, x, height) {
  const y = Math.min(Math.max(toPicture([0, canvas.clientHeight / 2])[1], 0), height);
  pen.line(
    [
      [x, 0],
      [x, height],
    ],
    LIGHT,
  );
  pen.circle([x, y], 13 * pen.unit, LIGHT, 1);
  for (const way of [-pen.unit, pen.unit]) {
    const arrow = new Path2D(`M${x + 8 * way} ${y}l${-5 * way} ${4 * way}v${-8 * way}z`);
    pen.fill(arrow, DARK, 1);
  }
}

function chequered() {
  const tile = new OffscreenCanvas(16, 16);
  const drawing = tile.getContext("2d");
  drawing.fillStyle = LIGHT;
  drawing.fillRect(0, 0, 16, 16);
  drawing.fillStyle = "#d4d4d4";
  drawing.fill(new Path2D("M0 0h8v16h8V8H0z"));
  return tile;
}

function showsLook() {
  return state.tab === "look" || (state.tab === "export" && state.command === "stylize");
}

function needsStill() {
  return showsLook() && !state.playing && !within(motion(), state.frame);
}

/** All that the look depends on, besides the frame. */
function recipe() {
  const { look, scribbles, start: first, end, picks_people, outlines, regions } = state.work;
  const people = picks_people ? [outlines, regions, end] : [];
  return [state.clip, look, scribbles, first, state.layer, ...people];
}

const fetchStill = newestOnly(async () => {
  const { clip, frame, layer } = state;
  const key = [frame, ...recipe()];
  if (!needsStill() || same(state.still?.key, key)) return update({ lookFault: "" });
  try {
    const asked = context();
    const art = await post("preview", { ...asked, number: frame, layer });
    const lacksSubject = art && clip.is_still && (await post("lacks_subject", asked));
    if (art) update({ still: { picture: art, clip, frame, key, lacksSubject }, lookFault: "" });
    else fetchStill();
  } catch (error) {
    update({ lookFault: error.message });
  }
});

watch(() => [state.frame, needsStill(), ...recipe()], fetchStill);
watch(() => [motion(), showsLook()], refresh);
watch(
  () => [motion()],
  () => state.motion && !motion() && update({ playing: false }),
);
