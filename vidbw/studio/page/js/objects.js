// The outlined objects: changed, drawn and listed. A pixel belongs to one object at most.

import { el, field, filled } from "./dom.js";
import { iconButton } from "./icons.js";
import { showError } from "./notices.js";
import { TAG_RISE, above } from "./pen.js";
import { area, common, disc, minus, trace, union } from "./shapes.js";
import { frame as zoomTo, view } from "./stage.js";
import { state, update, watch, withKey } from "./state.js";
import { reach } from "./tools.js";
import { edit } from "./work.js";

const LARGEST_ID = 2 ** 30;

export const hasOutlines = () => Object.keys(state.work.outlines).length > 0;
export const shapesHere = () => state.work.outlines[state.frame] ?? {};
export const colourOf = (id) => state.about.colours[(id - 1) % state.about.colours.length];

/** Names crowd the picture, so they are shown only where they tell objects apart. */
export function caption(id, name) {
  const { names, outlines } = state.work;
  const kinds = new Set(
    Object.values(outlines)
      .flatMap(Object.keys)
      .map((key) => names[key]),
  );
  return name && name !== "object" && kinds.size > 1 ? `${id} ${name}` : String(id);
}

export function selectedHere() {
  return state.selected in shapesHere() ? state.selected : null;
}

/** One that no frame uses, since the same id in two frames says that they show the same object. */
export function freeId(outlines = state.work.outlines) {
  return 1 + Math.max(0, ...Object.values(outlines).flatMap(Object.keys).map(Number));
}

/** The key of the shape that is under a point, or near it, or whose tag is. */
export function shapeAt(shapes, point) {
  if (!point) return null;
  const hasTagHere = ([, shape]) => {
    const [x, y] = above(trace(shape).box);
    return Math.hypot(point[0] - x, point[1] - y + TAG_RISE / view.scale) < 2 * reach();
  };
  const tagged = Object.entries(shapes).find(hasTagHere);
  const under = touched(shapes, disc(point, 0.5));
  return under ?? (tagged ? Number(tagged[0]) : touched(shapes, disc(point, reach())));
}

/** The key of the shape that has the most in common with another, if any has. */
export function touched(shapes, other) {
  const overlaps = Object.entries(shapes).map(([key, shape]) => [key, area(common(shape, other))]);
  const [key, overlap] = overlaps.sort((a, b) => b[1] - a[1])[0] ?? [];
  return overlap ? Number(key) : null;
}

/** The change to the work that gives this frame these shapes. */
export function withShapes(shapes, names = state.work.names) {
  const kept = Object.entries(shapes).filter(([, shape]) => shape.length);
  const here = kept.length ? Object.fromEntries(kept) : undefined;
  const outlines = withKey(state.work.outlines, state.frame, here);
  const isUsed = ([id]) => Object.values(outlines).some((objects) => id in objects);
  return { outlines, names: Object.fromEntries(Object.entries(names).filter(isUsed)) };
}

export function erasing(shape, shapes = shapesHere()) {
  return Object.fromEntries(Object.entries(shapes).map(([id, own]) => [id, minus(own, shape)]));
}

/** The change that adds a shape to an object, or makes a new one of it. That one is then selected. */
export function adding(shape, id = null) {
  const selected = id ?? freeId();
  update({ selected });
  return withShapes({ ...erasing(shape), [selected]: union(shapesHere()[selected] ?? [], shape) });
}

export function remove(id) {
  edit(withShapes(withKey(shapesHere(), id, undefined)));
}

export function zoomToSelected() {
  if (!selectedHere()) return;
  const [left, top, right, bottom] = trace(shapesHere()[state.selected]).box;
  const margin = Math.max(right - left, bottom - top) / 4;
  zoomTo([left - margin, top - margin, right + margin, bottom + margin]);
}

export function paintObjects(pen, shapes) {
  for (const [id, shape] of Object.entries(shapes)) {
    const isSelected = Number(id) === state.selected;
    pen.shape(shape, colourOf(id), isSelected ? { weight: 2.25, tint: 0.3 } : {});
  }
  for (const [id, shape] of Object.entries(shapes)) {
    pen.tag(caption(id, state.work.names[id]), above(trace(shape).box), colourOf(id));
  }
}

export function objectList() {
  const ids = () => Object.keys(shapesHere()).map(Number);
  return filled(el("ul.rows", { "aria-label": "Objects" }), ids, () => ids().map(row));
}

function row(id) {
  const rename = (name) => edit({ names: withKey(state.work.names, id, name.trim() || undefined) });
  const select = () => update({ selected: id });
  const item = el(
    "li",
    {
      "aria-current": () => state.selected === id,
      "--colour": colourOf(id),
      onpointerdown: select,
    },
    field(
      `Id of object ${id}`,
      () => id,
      (text) => renumber(id, Number(text)),
      {
        className: "id",
        inputMode: "numeric",
        title: "The same id in two frames means the same object",
      },
    ),
    field(`Name of object ${id}`, () => state.work.names[id], rename, {
      placeholder: "object",
      title: "Such as person or car. Newcomers who look alike get the same name.",
    }),
    iconButton("close", `Delete object ${id}`, () => remove(id)),
  );
  item.addEventListener("focusin", select);
  return item;
}

/** Giving an object the id of another in its frame joins the two. */
function renumber(id, wanted) {
  if (!Number.isInteger(wanted) || wanted < 1 || wanted > LARGEST_ID) {
    showError("An id is a whole number from 1.");
    return update();
  }
  const { [id]: shape, ...others } = shapesHere();
  const { names } = state.work;
  const joined = { ...others, [wanted]: union(others[wanted] ?? [], shape) };
  edit(withShapes(joined, withKey(names, wanted, names[wanted] ?? names[id])));
  update({ selected: wanted });
}

watch(
  () => [state.clip],
  () => update({ selected: null }),
);
