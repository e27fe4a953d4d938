// The frame around the tabs: the top bar, the stage and the side panel.

import { choose } from "./chooser.js";
import { el } from "./dom.js";
import { icon, iconButton } from "./icons.js";
import { help } from "./shortcuts.js";
import { canvas, fit, zoomBy } from "./stage.js";
import { state, update } from "./state.js";
import { chooseTab, chooseTool, heldTool, openTab, tabs } from "./tabs.js";
import { timeline } from "./timeline.js";
import { LARGEST_BRUSH } from "./tools.js";
import { redo, undo } from "./work.js";

export function topBar() {
  const tabButton = (tab, place) =>
    el("button", {
      role: "tab",
      textContent: tab.label,
      title: `${tab.label} (${place + 1})`,
      "aria-selected": () => state.tab === tab.name,
      disabled: () => !state.clip,
      onclick: () => chooseTab(tab),
    });
  return el(
    "header.top",
    {},
    el(
      ".side",
      {},
      el("h1", {}, el("img", { src: "icon.svg", alt: "" }), "vidbw"),
      el(
        "button.quiet.clip",
        { onclick: choose, title: "Open a clip or a photograph (Ctrl O)" },
        el("span", { textContent: () => state.clip?.name ?? "Open…" }),
        icon("down"),
      ),
      el("span.facts", { textContent: facts }),
    ),
    el(".segmented.tabs", { role: "tablist" }, tabs.map(tabButton)),
    el(
      ".side.end",
      {},
      el("span.facts", {
        textContent: () => (state.saving ? "Not saved yet" : state.past.length ? "Saved" : ""),
      }),
      iconButton("undo", "Undo", undo, { key: "Ctrl Z", disabled: () => !state.past.length }),
      iconButton("redo", "Redo", redo, { key: "Ctrl Y", disabled: () => !state.future.length }),
      iconButton("keys", "Keyboard shortcuts", () => help.showModal(), { key: "?" }),
    ),
  );
}

/** All that needs an open clip. */
export function workspace() {
  const perTab = (name, build, properties = () => ({})) =>
    tabs.map((tab) =>
      el(name, { hidden: () => state.tab !== tab.name, ...properties(tab) }, build(tab)),
    );
  const stage = el(
    "main.stage",
    {},
    canvas,
    perTab(".rail.floating", rail, () => ({ role: "toolbar", "aria-label": "Tools" })),
    el(
      ".over",
      {},
      perTab(".options", (tab) => tab.bar?.() ?? []),
      brushSize(),
      zoomControls(),
    ),
    el("p.hint", { textContent: () => heldTool().hint }),
    el("p.fault", { role: "alert", textContent: () => openTab().fault?.() ?? "" }),
  );
  const panel = (tab) => [el(".scrolling", {}, tab.panel()), el(".foot", {}, tab.foot())];
  const panels = perTab("aside.panel", panel, (tab) => ({
    role: "tabpanel",
    "aria-label": tab.label,
  }));
  return [stage, timeline(() => openTab().previewed()), ...panels];
}

function facts() {
  if (!state.clip) return "";
  const { size, count } = state.clip;
  return `${size.join(" × ")}${count > 1 ? ` · ${count.toLocaleString("en")} frames` : ""}`;
}

function rail(tab) {
  const button = (tool) =>
    iconButton(tool.name, tool.label, () => chooseTool(tool), {
      key: tool.key,
      "aria-pressed": () => state.tools[tab.name] === tool.name,
    });
  return tab.tools.map((group) => el(".group", {}, group.map(button)));
}

function brushSize() {
  const share = () => Math.log(state.brush) / Math.log(LARGEST_BRUSH);
  return el(
    ".brush.floating",
    { hidden: () => !heldTool().isBrush },
    el("input", {
      type: "range",
      max: 1,
      step: "any",
      "aria-label": "Brush size",
      "aria-valuetext": () => `${state.brush} pixels`,
      value: share,
      "--share": share,
      oninput: (event) => update({ brush: Math.round(LARGEST_BRUSH ** event.target.value) }),
    }),
    el("span", { textContent: () => `${state.brush} px` }),
  );
}

function zoomControls() {
  return el(
    ".zoom.floating",
    {},
    iconButton("minus", "Zoom out", () => zoomBy(1 / 1.5), { key: "−" }),
    el("button.quiet", {
      textContent: () => `${Math.round(100 * state.zoom)}%`,
      title: "Fit the picture (0)",
      "aria-label": "Fit the picture",
      onclick: fit,
    }),
    iconButton("plus", "Zoom in", () => zoomBy(1.5), { key: "+" }),
  );
}
