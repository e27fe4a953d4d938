// Regions to ignore, lines to count at and zones.

import { el, field, filled } from "./dom.js";
import { icon, iconButton } from "./icons.js";
import { state } from "./state.js";
import { isNear, onPicture, points } from "./tools.js";
import { edit, sketch } from "./work.js";

const COLOURS = { ignore: "#ff8a80", line: "#ffd45e", zone: "#8fe3c0" };
const AREA_HINT = "Drag a box, or click round the area and press Enter.";

export const regionTools = [
  regionTool("ignore", "Ignore a region", "X", `Nothing here is tracked. ${AREA_HINT}`),
  regionTool("line", "Counting line", "L", "Drag across where people’s feet pass."),
  regionTool("zone", "Counting zone", "Z", `Counts whose feet enter it. ${AREA_HINT}`),
];

/** A tool that moves the corner under a point, if there is one. */
export function cornerAt(point) {
  const isHere = (corner) => point && isNear(corner, point);
  const place = state.work.regions.findIndex((region) => region.points.some(isHere));
  if (place < 0) return null;
  const { points: corners } = state.work.regions[place];
  const drag = (to) =>
    sketch(changing(place, { points: corners.with(corners.findIndex(isHere), whole(to)) }));
  return { cursor: () => "move", press: () => ({ drag, release: () => edit() }) };
}

export function paintRegions(pen) {
  for (const { kind, name, points: corners } of state.work.regions) {
    const colour = COLOURS[kind];
    const closed = kind !== "line";
    pen.line(corners, colour, { closed, tint: closed ? 0.16 : 0, dashed: kind === "ignore" });
    corners.forEach((corner) => pen.dot(corner, colour));
    const topmost = corners.reduce((best, corner) => (corner[1] < best[1] ? corner : best));
    pen.tag(`${kind} ${name}`.trim(), topmost, "#0c0c0de0", colour);
  }
}

export function regionList() {
  const kinds = () => state.work.regions.map(({ kind }) => kind);
  return filled(el("ul.rows", { "aria-label": "Regions" }), kinds, () => kinds().map(row));
}

function row(kind, place) {
  const label = `${kind} ${place + 1}`;
  const rename = (name) => edit(changing(place, { name: name.trim() || freeName() }));
  const remove = () => edit({ regions: state.work.regions.toSpliced(place, 1) });
  return el(
    "li",
    { "--colour": COLOURS[kind] },
    icon(kind),
    kind === "ignore"
      ? el("span", {}, "Ignored")
      : field(`Name of ${label}`, () => state.work.regions[place].name, rename),
    iconButton("close", `Delete ${label}`, remove),
  );
}

function regionTool(kind, label, key, hint) {
  const add = (figure) => {
    const region = { kind, name: kind === "ignore" ? "" : freeName(), points: figure.map(whole) };
    edit({ regions: [...state.work.regions, region] });
  };
  return points({ name: kind, label, key, hint }, add, { closed: kind !== "line" });
}

function whole(point) {
  return onPicture(point).map(Math.round);
}

function changing(place, changes) {
  const { regions } = state.work;
  return { regions: regions.with(place, { ...regions[place], ...changes }) };
}

function freeName() {
  const lettered = (place) => (place + 10).toString(36).toUpperCase();
  let place = 0;
  while (state.work.regions.some(({ name }) => name === lettered(place))) place++;
  return lettered(place);
}
