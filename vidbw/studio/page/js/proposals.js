// Outlines that the studio proposes, and the tool that accepts them.

import { post } from "./api.js";
import { el } from "./dom.js";
import { tell } from "./notices.js";
import { adding, freeId, selectedHere, shapeAt, shapesHere, withShapes } from "./objects.js";
import { LIGHT, above } from "./pen.js";
import { seek } from "./player.js";
import { area, common, corners, minus, polygon, trace, union } from "./shapes.js";
import { same, state, update, watch } from "./state.js";
import { pointing } from "./tools.js";
import { context, edit } from "./work.js";

const LEAST_LEFT = 0.3; // Of a proposal, once objects cover the rest, for it still to be offered.

update({ proposals: {}, searches: 0 });

let offered = { shapes: [] };

export const pick = pointing(
  {
    name: "pick",
    label: "Pick",
    key: "V",
    hint: "Click a proposal, or drag a box round one object. Shift adds to the selected object.",
    cursor: (point) =>
      shapeAt([...open(), ...Object.values(shapesHere())], point) === null
        ? "crosshair"
        : "pointer",
  },
  (point, event) => {
    const id = shapeAt(shapesHere(), point);
    const place = shapeAt(open(), point);
    if (id === null && place !== null) accept(open()[place], event);
    else update({ selected: id });
  },
  async (from, to, event) => {
    const { clip, frame } = state;
    const inside = polygon(corners(from, to));
    let shape = common(open().reduce(union, []), inside);
    if (!shape.length && inside.length) {
      const box = trace(inside).box;
      shape = await post("cut_out", { clip: clip.path, number: frame, box });
      if (!shape.length)
        tell("Nothing stands out in that box. Draw it with the polygon or the brush.");
    }
    if (shape.length && clip === state.clip && frame === state.frame) accept(shape, event);
  },
);

export function suggestFrame() {
  return searching(async ({ clip, frame: before }) => {
    const { frame } = await post("suggest", context());
    if (clip !== state.clip || before !== state.frame) return;
    seek(frame);
    await proposeHere();
  });
}

export function proposeHere() {
  update({ playing: false });
  return searching(async ({ clip, frame }) => {
    const shapes = await post("propose", { ...context(), number: frame });
    if (shapes && clip === state.clip)
      update({ proposals: { ...state.proposals, [frame]: shapes } });
  });
}

export function acceptAll() {
  const first = freeId();
  const accepted = Object.fromEntries(open().map((shape, place) => [first + place, shape]));
  edit(withShapes({ ...shapesHere(), ...accepted }));
}

export function paintProposals(pen, pointer) {
  const hovered = state.tools.track === "pick" ? shapeAt(open(), pointer) : null;
  open().forEach((shape, place) => {
    pen.shape(shape, LIGHT, { tint: place === hovered ? 0.5 : 0.15, weight: 1 });
    pen.tag("+", above(trace(shape).box), LIGHT);
  });
}

export function proposalControls() {
  const disabled = () => state.searches > 0;
  return [
    el(
      ".buttons",
      { hidden: () => state.clip.count < 2 },
      el("button", { onclick: suggestFrame, disabled }, "Suggest a frame"),
      el("button", { onclick: proposeHere, disabled }, "Propose here"),
    ),
    el(
      ".offer",
      { hidden: () => !advice() },
      el(".spinner", { hidden: () => !state.searches }),
      el("p", { role: "status", textContent: advice }),
      el("button.light", { onclick: acceptAll, hidden: () => !open().length }, "Accept all"),
    ),
  ];
}

function advice() {
  const count = open().length;
  if (state.searches) return "Looking for what moves…";
  if (count) return `${count} proposal${count > 1 ? "s" : ""}`;
  if (Object.keys(shapesHere()).length) return "";
  if (state.proposals[state.frame])
    return "Nothing seems to move here. Try another frame, or draw.";
  if (state.trial?.frames[state.frame]) return "This is what the tracker found.";
  return "Nobody is outlined in this frame.";
}

/** What is proposed in this frame and is neither an object yet nor ignored. */
function open() {
  const { outlines, regions } = state.work;
  const [proposed, taken] = [state.proposals[state.frame], outlines[state.frame]];
  if (proposed && !same(offered.from, [proposed, taken, regions])) {
    const ignored = regions
      .filter(({ kind }) => kind === "ignore")
      .map(({ points }) => polygon(points));
    const covered = [...Object.values(taken ?? {}), ...ignored].reduce(union, []);
    const shapes = proposed
      .map((shape) => minus(shape, covered))
      .filter((rest, place) => area(rest) > LEAST_LEFT * area(proposed[place]));
    offered = { from: [proposed, taken, regions], shapes };
  }
  return proposed ? offered.shapes : [];
}

function accept(shape, event) {
  edit(adding(shape, event.shiftKey ? selectedHere() : null));
}

async function searching(search) {
  update({ searches: state.searches + 1 });
  try {
    await search({ ...state });
  } finally {
    update({ searches: state.searches - 1 });
  }
}

watch(
  () => [state.clip],
  () => update({ proposals: {} }),
);
