// The three tabs, and the tool in hand.

import { exporting } from "./export.js";
import { look } from "./look.js";
import { state, update } from "./state.js";
import { track } from "./track.js";

export const tabs = [look, track, exporting];

export function openTab() {
  return tabs.find(({ name }) => name === state.tab);
}

export function heldTool() {
  return openTab()
    .tools.flat()
    .find(({ name }) => name === state.tools[state.tab]);
}

export function chooseTab({ name }) {
  heldTool().drop?.();
  update({ tab: name, playing: false });
}

export function chooseTool(tool) {
  heldTool().drop?.();
  update({ tools: { ...state.tools, [state.tab]: tool.name } });
  tool.chosen?.();
}
