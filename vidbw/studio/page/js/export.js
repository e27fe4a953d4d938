// The Export tab: run the whole job, save it, or copy its command line.

import { newestOnly, post } from "./api.js";
import { control, declared } from "./controls.js";
import { checkbox, el, field, filled, fold, section, segmented } from "./dom.js";
import { iconButton } from "./icons.js";
import { tell } from "./notices.js";
import { motion, paintLook } from "./preview.js";
import { state, update, watch, withKey } from "./state.js";
import { isRunning, progress, start } from "./tasks.js";
import { endAt, startAt } from "./timeline.js";
import { pan } from "./tools.js";
import { track } from "./track.js";
import { context, edit, flush } from "./work.js";

const COMMANDS = [
  ["stylize", "The look"],
  ["track", "The tracks"],
];
const KINDS = {
  stylize:
    "The name says the kind: .mp4 .mov .webm .gif, .png .tif .jpg, curves as .svg .pdf .dxf, or a folder/ of frames.",
  track:
    "The name says the kind: a video, .png for all paths, a folder/ of masks, .csv, .txt (MOT), .json (COCO) or .xml (CVAT).",
};

update({ command: "stylize", overwrite: false, jobName: "", commandLine: "", orderFault: "" });

export const exporting = {
  name: "export",
  label: "Export",
  tools: [[pan]],
  previewed: () => (state.command === "stylize" ? motion() : state.trial),
  shortcuts: [],
  paint: (pen) => (state.command === "stylize" ? paintLook(pen, "after") : track.paint(pen, null)),
  panel: () => [
    section(
      "Write",
      segmented(
        "What to write",
        COMMANDS,
        () => state.command,
        (command) => update({ command }),
      ),
      filled(
        el("ul.rows.outputs"),
        () => [outputs().length],
        () => outputs().map(outputRow),
      ),
      el("p.fault", { textContent: () => state.orderFault }),
      el("button.quiet", { onclick: () => setOutputs([...outputs(), ""]) }, "Add an output"),
      el("p.note", { textContent: () => KINDS[state.command] }),
      checkbox(
        "Replace files that exist",
        () => state.overwrite,
        (overwrite) => update({ overwrite }),
      ),
    ),
    el("section", { hidden: () => state.clip.count < 2 }, el("h2", {}, "Frames"), range()),
    el(
      "div",
      { hidden: () => state.command !== "track" },
      fold(
        "Further files",
        state.about.reports.map((name) => control(name, report(name))),
      ),
    ),
    section(
      "Job file",
      el(
        ".inline",
        {},
        field("Job file", jobName, (name) => update({ jobName: name.trim() })),
        el("button", { onclick: saveJob }, "Save job"),
      ),
    ),
    section(
      "Command line",
      filled(
        el("pre.command"),
        () => [state.commandLine],
        () =>
          state.commandLine
            .split(/(?<= )(?=-)|(?<=\n)/)
            .filter(Boolean)
            .map((flag) => el("span", {}, flag)),
      ),
      el("button", { onclick: copyCommand, hidden: () => !state.commandLine }, "Copy command"),
    ),
  ],
  foot: () => [
    el("pre.summary", { role: "status", textContent: outcome }),
    ...progress("job", "Preparing…"),
    el(
      "button.primary",
      { onclick: () => start("job", order()), hidden: () => isRunning("job") },
      "Run the job",
    ),
  ],
};

function outputs() {
  const { stem, count } = state.clip;
  const suffix = count > 1 ? "mp4" : "png";
  const usual = {
    stylize: [`out/${stem}-bw.${suffix}`],
    track: [`out/${stem}-tracked.${suffix}`, `out/${stem}-tracks.csv`],
  };
  return state.work.outputs[state.command] ?? usual[state.command];
}

function setOutputs(names) {
  edit({ outputs: { ...state.work.outputs, [state.command]: names } });
}

function outputRow(_, place) {
  const label = `output ${place + 1}`;
  const rename = (name) => setOutputs(outputs().with(place, name));
  return el(
    "li",
    {},
    field(`Name of ${label}`, () => outputs()[place], rename, { placeholder: "out/name.mp4" }),
    iconButton("close", `Remove ${label}`, () => setOutputs(outputs().toSpliced(place, 1))),
  );
}

function range() {
  const numeric = { inputMode: "numeric" };
  const row = (label, value, change, properties = {}) =>
    el(
      "label.control",
      properties,
      label,
      field(label, value, (text) => change(Number(text)), numeric),
    );
  return [
    row("Start", () => state.work.start, startAt),
    row("End, excluded", () => state.work.end ?? state.clip.count, endAt),
    row(
      "Frames a second",
      () => state.work.fps ?? state.clip.fps,
      (fps) => edit({ fps: fps || null }),
      {
        hidden: () => state.clip.states_rate,
        title: declared("fps").help,
      },
    ),
  ];
}

function report(name) {
  return {
    value: () => state.work.reports[name],
    isChanged: () => name in state.work.reports,
    set: (value) => edit({ reports: withKey(state.work.reports, name, value) }),
  };
}

function jobName() {
  return state.jobName || `${state.clip.stem}-${state.command}.yaml`;
}

function order() {
  const { command, overwrite } = state;
  return {
    ...context(),
    work: { ...state.work, outputs: { [command]: outputs() } },
    command,
    overwrite,
  };
}

function outcome() {
  const job = state.tasks.job;
  if (job?.state === "cancelled") return "Cancelled. Nothing was written.";
  if (job?.state !== "done") return "";
  return [`Wrote ${job.result.outputs.join(", ")}`, job.result.summary].join("\n").trim();
}

async function saveJob() {
  const [job, ...drawings] = await post("save_job", { ...order(), name: jobName() });
  tell(`Saved ${[job, ...drawings].join(" and ")}. Run it with: vidbw batch ${job}`);
}

async function copyCommand() {
  await Promise.all([flush(), describe()]);
  await navigator.clipboard.writeText(state.commandLine);
  tell("Copied.");
}

const describe = newestOnly(async () => {
  if (state.tab !== "export") return;
  try {
    update({ commandLine: await post("command", order()), orderFault: "" });
  } catch (error) {
    update({ commandLine: "", orderFault: error.message });
  }
});

watch(() => [state.tab, state.work, state.command, state.overwrite], describe);
watch(
  () => [state.clip],
  () => update({ jobName: "", overwrite: false }),
);

// Whoever comes from a tab most likely wants what they made there.
watch(
  () => [state.tab],
  () => state.tab !== "export" && update({ command: state.tab === "track" ? "track" : "stylize" }),
);
