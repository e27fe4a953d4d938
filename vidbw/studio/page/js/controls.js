// A control for any setting, made from its declaration.

import { capitalized, el, field } from "./dom.js";
import { iconButton } from "./icons.js";
import { state } from "./state.js";

const STOPS = 200;
const DEFAULT_AT = 0.35; // A slider is curved so that its default lies at least this far along.

const swatch = document.createElement("canvas").getContext("2d");

export function declared(name) {
  const { anyOf = [], ...schema } = state.about.settings[name];
  const kinds = anyOf.filter(({ type }) => type !== "null");
  const help = schema.description.replaceAll("\n", " ");
  return { ...kinds.at(-1), ...schema, help, label: capitalized(name) };
}

export function isSlider(name) {
  const { minimum, maximum } = declared(name);
  return minimum !== undefined && maximum !== undefined;
}

/**
 * `setting` has `value()`, `isChanged()`, `set(value)` and, for the middle of a drag,
 * `sketch(value)`. Setting undefined goes back to the default.
 */
export function control(name, setting) {
  const schema = declared(name);
  const id = `setting-${name}`;
  const reset = iconButton("reset", `Reset ${schema.label.toLowerCase()}`, () => setting.set(), {
    disabled: () => !setting.isChanged(),
  });
  const label = el("label", { htmlFor: id }, schema.label);
  const inputs = maker(name, schema)(schema, setting, { id, "aria-description": schema.help });
  return el(".control", { title: schema.help }, el(".name", {}, label, reset), inputs);
}

function maker(name, schema) {
  if (schema.enum) return choice;
  if (schema.type === "boolean") return toggle;
  if (schema.format === "color") return colour;
  return isSlider(name) ? slider : text;
}

function choice(schema, { value, set }, properties) {
  const options = schema.enum.map((name) => el("option", { value: name }, capitalized(name)));
  if (schema.default === null) options.unshift(el("option", { value: "" }, "Default"));
  const onchange = (event) => set(event.target.value || undefined);
  return el("select", { ...properties, value: () => value() ?? "", onchange }, options);
}

function toggle(_, { value, set }, properties) {
  const onchange = (event) => set(event.target.checked);
  return el("input", { ...properties, type: "checkbox", checked: value, onchange });
}

function text(schema, { value, set }, properties) {
  const change = (typed) => set(typed.trim() || undefined);
  const example = schema.help.match(/such as (\w+)/)?.[1];
  const placeholder = example ? `such as ${example}` : "none";
  return field(schema.label, value, change, { ...properties, placeholder });
}

function colour(schema, setting, properties) {
  const hex = () => {
    swatch.fillStyle = "#808080";
    swatch.fillStyle = setting.value() ?? "";
    return swatch.fillStyle.startsWith("#") ? swatch.fillStyle : "#808080";
  };
  const picker = el("input", {
    type: "color",
    "aria-label": `Pick ${schema.label.toLowerCase()}`,
    value: hex,
    oninput: () => setting.sketch(picker.value),
    onchange: () => setting.set(picker.value),
  });
  return el(".colour", {}, picker, text({ ...schema, help: "" }, setting, properties));
}

function slider(schema, { value, set, sketch }, properties) {
  const { minimum, maximum, type } = schema;
  const share = (number) => (number - minimum) / (maximum - minimum);
  const curve = Math.max(Math.log(share(schema.default) || 1) / Math.log(DEFAULT_AT), 1);
  const rounded = (number) => Number(number.toFixed(type === "integer" ? 0 : 2));
  const at = (stop) => rounded(minimum + (maximum - minimum) * (stop / STOPS) ** curve);
  const stop = () => Math.round(STOPS * share(value()) ** (1 / curve)) || 0;
  const range = el("input", {
    ...properties,
    type: "range",
    max: STOPS,
    // Several stops may share a value, and the arrow keys must be able to pass them.
    value: (node) => (at(node.value) === value() ? node.value : stop()),
    "aria-valuetext": value,
    "--share": (node) => node.value / STOPS,
    oninput: () => sketch(at(range.value)),
    onchange: () => set(at(range.value)),
  });
  const typed = (words) => {
    const number = Number.parseFloat(words.replace(",", "."));
    set(Number.isFinite(number) ? number : undefined);
  };
  const number = field(`${schema.label} value`, value, typed, { inputMode: "decimal" });
  return el(".slider", {}, range, number);
}
