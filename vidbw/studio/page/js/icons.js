import { el } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";

const PATHS = {
  pan: "M10 2v16M2 10h16M7.5 4.5 10 2l2.5 2.5M7.5 15.5 10 18l2.5-2.5M4.5 7.5 2 10l2.5 2.5M15.5 7.5 18 10l-2.5 2.5",
  pick: "M4.5 3 16 9.5l-5 1.5-2.5 5.5z",
  polygon: "M3 8l7-5 7 4-2 9H6zM3 8h.01M10 3h.01M17 7h.01",
  brush:
    "M17 3c-3 1.5-6.5 5-8.5 7.5l1.5 1.5C12.5 10 16 6 17 3zM7.5 12C4 12 5.5 15.5 3 17c4 .5 6-1 6-3.5z",
  erase: "M8 16l-4.5-4.5 8-8 5.5 5.5-7 7zM7 8l5.5 5.5M8 16h9",
  ignore: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM5 5l10 10",
  line: "M5.5 14.5l9-9M4.5 14a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM15.5 3a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
  zone: "M3 6V4h3M9 4h2M14 4h3v2M17 9v2M17 14v2h-3M11 16H9M6 16H3v-2M3 11V9",
  ink: "M10 3c3 3.5 5 6 5 9a5 5 0 0 1-10 0c0-3 2-5.5 5-9z",
  paper: "M10 3c3 3.5 5 6 5 9a5 5 0 0 1-10 0c0-3 2-5.5 5-9z",
  undo: "M7 4 3.5 7.5 7 11M3.5 7.5H12a4.25 4.25 0 0 1 0 8.5H8",
  redo: "M13 4l3.5 3.5L13 11M16.5 7.5H8A4.25 4.25 0 0 0 8 16h4",
  play: "M6.5 4.5v11l9-5.5z",
  pause: "M7 5v10M13 5v10",
  back: "M12 5l-5 5 5 5",
  on: "M8 5l5 5-5 5",
  down: "M6 8l4 4 4-4",
  start: "M11 4H7v12h4",
  end: "M9 4h4v12H9",
  plus: "M10 5v10M5 10h10",
  minus: "M5 10h10",
  close: "M6 6l8 8M14 6l-8 8",
  reset: "M5 5v3.5h3.5M5.2 8.5A5 5 0 1 1 5.5 12.5",
  keys: "M2.5 5h15v10h-15zM6 8.5h.01M10 8.5h.01M14 8.5h.01M7 12h6",
  folder: "M3 5h5l1.5 2H17v8.5H3z",
  video: "M3 5h14v10H3zM8.5 8v4l3.5-2z",
  picture: "M3 4.5h14v11H3zM3 13l4-4 4 4 2-2 4 3.5",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export function iconButton(name, label, onclick, { key, ...properties } = {}) {
  const title = key ? `${label} (${key})` : label;
  return el(
    "button.quiet.square",
    { "aria-label": label, title, onclick, ...properties },
    icon(name),
  );
}
