// The dialog that opens a clip or a photograph from the folder.

import { get } from "./api.js";
import { el } from "./dom.js";
import { icon, iconButton } from "./icons.js";
import { state, update } from "./state.js";
import { adopt, flush } from "./work.js";

const MOST_LISTED = 300;

let folder = ".";
let entries = [];

const path = el("nav", { "aria-label": "Folder" });
const list = el("ul.files");
const fault = el("p.fault", { role: "alert" });
const asClip = el("button", { onclick: () => openClip(folder) }, "Open these pictures as one clip");
const filter = el("input", {
  type: "search",
  placeholder: "Filter",
  "aria-label": "Filter",
  oninput: show,
});

export const chooser = el(
  "dialog.chooser",
  { "aria-label": "Open a clip or a photograph" },
  el(
    "header",
    {},
    el("h2", {}, "Open a clip or a photograph"),
    iconButton("close", "Close", () => chooser.close()),
  ),
  el(".inline", {}, path, filter),
  list,
  fault,
  asClip,
);

export function choose() {
  fault.textContent = "";
  if (!chooser.open) chooser.showModal();
  return browse(folder);
}

export async function openClip(clip, frame = 0) {
  fault.textContent = "";
  chooser.ariaBusy = true;
  try {
    if (!(await flush()) && !confirm("The latest changes are not saved. Leave them?")) return;
    const opened = await get("open", { clip });
    const brush = Math.max(Math.round(Math.min(...opened.clip.size) / 80), 3);
    const first = Math.min(Math.max(frame, 0), opened.clip.count - 1);
    update({ frame: first, shown: null, filmstrip: null, playing: false, brush });
    adopt(opened);
    chooser.close();
  } catch (error) {
    if (!chooser.open) await choose();
    fault.textContent = error.message;
  } finally {
    chooser.ariaBusy = false;
  }
}

async function browse(wanted) {
  try {
    entries = await get("files", { folder: wanted });
  } catch (error) {
    fault.textContent = error.message;
    return;
  }
  folder = wanted;
  filter.value = "";
  const parts = folder === "." ? [] : folder.split("/");
  const step = (name, depth) =>
    el("button.quiet", { onclick: () => browse(parts.slice(0, depth).join("/") || ".") }, name);
  path.replaceChildren(...[state.about.folder || "/", ...parts].map(step));
  asClip.hidden = entries.filter(({ kind }) => kind === "picture").length < 2;
  show();
  filter.focus();
}

function show() {
  const fitting = entries.filter(({ name }) =>
    name.toLowerCase().includes(filter.value.toLowerCase()),
  );
  const row = ({ name, path: place, kind }) => {
    const onclick = () => (kind === "folder" ? browse(place) : openClip(place));
    return el("li", {}, el("button.quiet", { onclick }, icon(kind), el("span", {}, name)));
  };
  list.replaceChildren(...fitting.slice(0, MOST_LISTED).map(row));
  const more = fitting.length - MOST_LISTED;
  if (more > 0) list.append(el("li.note", {}, `${more} more. Type part of a name to find one.`));
  if (!fitting.length) list.append(el("li.note", {}, "No clips or photographs here."));
}
