// The keyboard, and the dialog that lists it.

import { choose } from "./chooser.js";
import { capitalized, el } from "./dom.js";
import { iconButton } from "./icons.js";
import { seek, togglePlaying } from "./player.js";
import { fit, holdSpace, releaseSpace, view, zoomBy } from "./stage.js";
import { state } from "./state.js";
import { chooseTab, chooseTool, heldTool, openTab, tabs } from "./tabs.js";
import { endAt, startAt } from "./timeline.js";
import { resizeBrush } from "./tools.js";
import { redo, undo } from "./work.js";

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", " ": "Space", Escape: "Esc" };

const step = (way) => (event) => seek(state.frame + way * (event.shiftKey ? 10 : 1));

const EVERYWHERE = [
  ...tabs.map((tab, place) => ({
    keys: [`${place + 1}`],
    does: tab.label,
    run: () => chooseTab(tab),
  })),
  { keys: [" "], does: "Play; hold it and drag to pan", run: holdSpace },
  { keys: ["ArrowLeft", ","], does: "Back a frame; ten with Shift", run: step(-1) },
  { keys: ["ArrowRight", "."], does: "On a frame; ten with Shift", run: step(1) },
  { keys: ["i"], does: "Start the job here", run: () => startAt(state.frame) },
  { keys: ["o"], does: "End it here", run: () => endAt(state.frame + 1) },
  { keys: ["+", "="], does: "Zoom in", run: () => zoomBy(1.5) },
  { keys: ["-"], does: "Zoom out", run: () => zoomBy(1 / 1.5) },
  { keys: ["0"], does: "Fit the picture", run: fit },
  { keys: ["9"], does: "Actual pixels", run: () => zoomBy(1 / view.scale) },
  { keys: ["["], does: "Smaller brush", run: () => resizeBrush(-1) },
  { keys: ["]"], does: "Larger brush", run: () => resizeBrush(1) },
  { keys: ["Ctrl z"], does: "Undo", run: undo },
  { keys: ["Ctrl y"], does: "Redo", run: redo },
  { keys: ["Ctrl o"], does: "Open", run: choose },
  { keys: ["?"], does: "This list", run: () => help.showModal() },
];

export const help = el(
  "dialog.help",
  { "aria-label": "Keyboard shortcuts" },
  el(
    "header",
    {},
    el("h2", {}, "Keyboard shortcuts"),
    iconButton("close", "Close", () => help.close()),
  ),
  el(
    ".columns",
    {},
    listed("Everywhere", EVERYWHERE),
    tabs.filter((tab) => tab.shortcuts.length).map((tab) => listed(tab.label, shortcutsOf(tab))),
  ),
);

function shortcutsOf(tab) {
  const taking = (tool) => ({
    keys: [tool.key.toLowerCase()],
    does: tool.label,
    run: () => chooseTool(tool),
  });
  return [...tab.tools.flat().map(taking), ...tab.shortcuts];
}

function listed(title, shortcuts) {
  const entry = ({ keys: [key], does }) => [
    el("dt", {}, el("kbd", {}, KEY_NAMES[key] ?? key.split(" ").map(capitalized).join(" "))),
    el("dd", {}, does),
  ];
  return el("div", {}, el("h3", {}, title), el("dl", {}, shortcuts.flatMap(entry)));
}

/** Keys that the focused control has a use for are left to it. */
function isTaken({ target, key }) {
  if (target.matches("input[type=text], select")) return true;
  if (target.matches("input[type=range]")) return key.startsWith("Arrow");
  return target.matches("button, summary, input") && [" ", "Enter"].includes(key);
}

function nameOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const hasCommand = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr types brackets.
  if (!hasCommand) return key;
  return key === "z" && event.shiftKey ? "Ctrl y" : `Ctrl ${key}`;
}

addEventListener("keydown", (event) => {
  if (!state.clip || document.querySelector("dialog[open]")) return;
  if (event.key === "Enter" && event.target.matches("input[type=text]")) return event.target.blur();
  if (isTaken(event) || (event.altKey && event.key.startsWith("Arrow"))) return;
  if (heldTool().type?.(event)) return event.preventDefault();
  const all = [...shortcutsOf(openTab()), ...EVERYWHERE];
  const shortcut = all.find(({ keys }) => keys.includes(nameOf(event)));
  if (!shortcut) return;
  event.preventDefault();
  shortcut.run(event);
});

addEventListener("keyup", (event) => event.key === " " && releaseSpace() && togglePlaying());
addEventListener("blur", releaseSpace);

// A button that was clicked lets go of the keyboard, so that Space plays and does not press it again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
