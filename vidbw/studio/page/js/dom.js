// Elements that keep themselves up to date. Text only ever enters the page as text.

import { onUpdate, same, state } from "./state.js";

const LIVE = "data-live";

/**
 * Make an element, as in `el("button.primary", {onclick}, "Run")`. A property that is a function,
 * other than a handler, is worked out again after every update.
 */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child || child === 0));
  for (const [key, value] of Object.entries(properties)) {
    if (typeof value !== "function" || key.startsWith("on")) assign(node, key, value);
    else keep(node, () => assign(node, key, value(node)));
  }
  return node;
}

/** Fill a node with `build()`, and again whenever the values that `select` lists change. */
export function filled(node, select, build) {
  let seen;
  return keep(node, () => {
    const values = select();
    if (same(seen, values)) return;
    seen = values;
    node.replaceChildren(...[build()].flat().filter(Boolean));
  });
}

export function section(title, ...children) {
  return el("section", {}, title && el("h2", {}, title), ...children);
}

export function fold(title, ...children) {
  return el("details", {}, el("summary", {}, title), el(".fold", {}, ...children));
}

export function segmented(label, choices, current, choose) {
  const button = ([value, text]) =>
    el("button", { "aria-pressed": () => current() === value, onclick: () => choose(value) }, text);
  return el(".segmented", { role: "group", "aria-label": label }, choices.map(button));
}

export function checkbox(label, checked, change, properties = {}) {
  const onchange = (event) => change(event.target.checked);
  const input = el("input", { type: "checkbox", checked, onchange, ...properties });
  return el("label.check", {}, input, label);
}

/** A text or number field, which reports a value when it is complete. */
export function field(label, value, change, properties = {}) {
  const input = el("input", {
    type: "text",
    spellcheck: false,
    "aria-label": label,
    ...properties,
    oninput: () => (input.isTyping = true),
    onblur: () => (input.isTyping = false),
    onchange: () => {
      input.isTyping = false;
      change(input.value);
    },
    value: (node) => (node.isTyping ? node.value : (value() ?? "")),
  });
  return input;
}

export function capitalized(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

function keep(node, refresh) {
  (node.refreshers ??= []).push(refresh);
  node.setAttribute(LIVE, "");
  refresh();
  return node;
}

function assign(node, key, value) {
  if (key.startsWith("--")) node.style.setProperty(key, value);
  else if (key.includes("-") || key === "role") {
    if (node.getAttribute(key) !== String(value)) node.setAttribute(key, value);
  } else if (!node.isConnected || String(node[key]) !== String(value)) node[key] = value;
}

onUpdate(() => {
  if (!state.about) return;
  for (const node of document.querySelectorAll(`[${LIVE}]`)) {
    if (node.isConnected) node.refreshers.forEach((refresh) => refresh());
  }
});
