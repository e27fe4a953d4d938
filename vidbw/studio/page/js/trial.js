// A trial of the tracker on a few seconds, and corrections to what it found.

import { el } from "./dom.js";
import { caption, colourOf, hasOutlines, withShapes } from "./objects.js";
import { DARK, above } from "./pen.js";
import { within } from "./player.js";
import { corners } from "./shapes.js";
import { state, update, watch } from "./state.js";
import { isRunning, progress, start } from "./tasks.js";
import { edit } from "./work.js";

const TRAIL_SECONDS = 3;
const STEADIED_OVER = 5; // frames

/** After a correction the same stretch is tried again; anywhere else, the stretch from there. */
export async function tryTracker() {
  const { clip, trial, frame } = state;
  update({ playing: false });
  const result = await start("trial", { first: within(trial, frame) ? trial.first : frame });
  if (!result || clip !== state.clip) return;
  const isWatching = state.tab === "track" && clip.count > 1;
  update({ trial: result, ...(isWatching && { frame: result.first, playing: true }) });
}

/** Make this frame's result the user's own outlines, to edit. */
export function correctFrame() {
  if (!canCorrect()) return;
  const seen = state.trial.frames[state.frame];
  const shapes = Object.fromEntries(seen.map(({ id, shape }) => [id, shape]));
  const named = seen.filter(({ name }) => name !== "object").map(({ id, name }) => [id, name]);
  update({ playing: false });
  edit(withShapes(shapes, { ...Object.fromEntries(named), ...state.work.names }));
}

export function paintTrial(pen, frame) {
  const seen = state.trial?.frames[frame] ?? [];
  for (const { id } of seen) pen.line(trail(id, frame), colourOf(id), { weight: 2 });
  for (const {
    id,
    name,
    shape,
    box: [left, top, width, height],
  } of seen) {
    const [colour, box] = [colourOf(id), [left, top, left + width, top + height]];
    if (shape.length) pen.shape(shape, colour);
    else pen.line(corners(box, box.slice(2)), colour, { closed: true, dashed: true, weight: 1 });
    pen.tag(caption(id, name), above(box), ...(shape.length ? [colour] : [DARK, colour]));
  }
}

export function trialSummary() {
  return el("pre.summary", { textContent: () => state.trial?.summary ?? "" });
}

export function trialControls() {
  const label = () =>
    within(state.trial, state.frame)
      ? "Try again"
      : `Try the next ${state.about.seconds.trial} seconds`;
  const note = () => {
    if (!hasOutlines())
      return "Outline everyone who moves in one frame. The tracker learns from that.";
    return state.trial ? "See a mistake? Stop there, correct it, and try again." : "";
  };
  return [
    el("p.note", { textContent: note }),
    el(
      ".buttons",
      { hidden: () => isRunning("trial") },
      el(
        "button",
        { onclick: correctFrame, hidden: () => !state.trial, disabled: () => !canCorrect() },
        "Correct this frame",
      ),
      el("button.primary", {
        textContent: label,
        onclick: tryTracker,
        disabled: () => !hasOutlines(),
      }),
    ),
    ...progress("trial", "Learning from your outlines…"),
  ];
}

function canCorrect() {
  return !!state.trial?.frames[state.frame] && !state.work.outlines[state.frame];
}

/** Where an object's feet have been, without the bobbing of each stride. */
function trail(id, frame) {
  const feet = [];
  for (let number = frame - Math.round(TRAIL_SECONDS * state.clip.fps); number <= frame; number++) {
    const box = state.trial.frames[number]?.find((who) => who.id === id)?.box;
    if (box) feet.push([box[0] + box[2] / 2, box[1] + box[3]]);
  }
  return feet.map((_, place) => {
    const reach = Math.min(STEADIED_OVER >> 1, place, feet.length - 1 - place);
    const near = feet.slice(place - reach, place + reach + 1);
    return [0, 1].map((axis) => near.reduce((sum, foot) => sum + foot[axis], 0) / near.length);
  });
}

watch(
  () => [state.clip],
  () => update({ trial: null }),
);
