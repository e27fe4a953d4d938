// Long work in the studio: started, followed and cancelled.

import { get, post } from "./api.js";
import { el } from "./dom.js";
import { state, update, watch } from "./state.js";
import { clock } from "./timeline.js";
import { context } from "./work.js";

const POLL_MS = 200;
const newest = {};

/** Resolves to the task's result, or to null if it failed, was cancelled or was replaced. */
export function start(kind, request) {
  const starting = post(`start_${kind}`, { ...context(), ...request });
  report(kind, { state: "running", done: 0, warnings: [] });
  return follow(kind, starting);
}

/** Pick up a task that was started before the page was loaded. */
export function resume(kind) {
  return follow(kind, get("task", { kind }));
}

export function isRunning(kind) {
  return state.tasks[kind]?.state === "running";
}

/** A task's bar while it runs, then its error and warnings. `preparing` is said until frames come. */
export function progress(kind, preparing) {
  const task = () => state.tasks[kind] ?? { warnings: [] };
  const share = () => (task().total ? Math.min(task().done / task().total, 1) : 0);
  return [
    el(
      ".progress",
      { hidden: () => !isRunning(kind) },
      el(".bar", {
        role: "progressbar",
        "aria-label": "Progress",
        "aria-valuenow": () => Math.round(100 * share()),
        "data-waiting": () => !share(),
        "--share": share,
      }),
      el("span", { textContent: () => describe(task(), preparing) }),
      el("button.quiet", { onclick: () => post("cancel", { kind }) }, "Cancel"),
    ),
    el("p.fault", { role: "alert", textContent: () => task().error ?? "" }),
    el("p.warning", { textContent: () => task().warnings.join("\n") }),
  ];
}

function describe({ cancelling, done, total, rate }, preparing) {
  if (cancelling) return "Cancelling…";
  if (!done) return preparing;
  const left = total && rate ? `, ${clock(Math.max(total - done, 0) / rate)} left` : "";
  return total ? `${done} of ${total} frames${left}` : `${done} frames`;
}

async function follow(kind, first) {
  const mine = (newest[kind] = {});
  let task;
  for (let asked = first; ; asked = get("task", { kind })) {
    task = await asked.catch((error) => ({ state: "failed", error: error.message, warnings: [] }));
    if (newest[kind] !== mine) return null;
    report(kind, task);
    if (task?.state !== "running") return task?.result ?? null;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function report(kind, task) {
  update({ tasks: { ...state.tasks, [kind]: task } });
}

// A job outlives a change of clip. Previews do not.
watch(
  () => [state.clip],
  () => {
    for (const kind of ["trial", "motion"]) {
      if (isRunning(kind)) post("cancel", { kind });
      newest[kind] = null;
      report(kind, null);
    }
  },
);
