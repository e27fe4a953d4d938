// Edits to the work: undone, redone, and saved as they are made.

import { newestOnly, post } from "./api.js";
import { state, update } from "./state.js";

const MOST_UNDONE = 200;

let settled = null; // The work before the gesture that is under way.
let saved = null;
let revision = 0;

const save = newestOnly(async () => {
  const work = settled;
  if (work === saved) return;
  ({ revision } = await post("save", { clip: state.clip.path, work, revision }));
  saved = work;
  update({ saving: settled !== saved });
});

export function adopt(opened) {
  settled = saved = opened.work;
  revision = opened.revision;
  update({ clip: opened.clip, work: opened.work, past: [], future: [], saving: false });
}

/** Show a change in the middle of a gesture. `edit` ends the gesture, as one step to undo. */
export function sketch(changes) {
  update({ work: { ...state.work, ...changes } });
}

export function edit(changes = {}) {
  const work = { ...state.work, ...changes };
  if (JSON.stringify(work) === JSON.stringify(settled)) return update({ work: settled });
  settle(work, [...state.past.slice(-MOST_UNDONE), settled], []);
}

export function undo() {
  const { past, future } = state;
  if (past.length) settle(past.at(-1), past.slice(0, -1), [...future, settled]);
}

export function redo() {
  const { past, future } = state;
  if (future.length) settle(future.at(-1), [...past, settled], future.slice(0, -1));
}

/** Resolves, once saving has been tried, to whether all is saved. */
export async function flush() {
  await save();
  return settled === saved;
}

/** What most requests begin with. */
export function context() {
  return { clip: state.clip.path, work: state.work };
}

function settle(work, past, future) {
  settled = work;
  update({ work, past, future, saving: work !== saved });
  save();
}

addEventListener("beforeunload", (event) => settled !== saved && event.preventDefault());
