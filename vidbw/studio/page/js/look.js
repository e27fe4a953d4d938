// The Look tab: presets, settings, scribbles and previews.

import { get } from "./api.js";
import { control, declared, isSlider } from "./controls.js";
import { capitalized, checkbox, el, fold, section, segmented } from "./dom.js";
import { hasOutlines } from "./objects.js";
import { seek, within } from "./player.js";
import { divider, isStale, motion, paintLook, previewMotion } from "./preview.js";
import { minus, union } from "./shapes.js";
import { state, update, watch, withKey } from "./state.js";
import { isRunning, progress } from "./tasks.js";
import { brush, pan } from "./tools.js";
import { edit, sketch } from "./work.js";

const SHOWN_FIRST = 7;
const SUBJECT = ["subject", "background"];
const SUBJECT_NOTE =
  "For a photograph: auto, a point X,Y, a box X0,Y0,X1,Y1 or a mask’s name. " +
  "All but a mask download networks the first time.";
const COMPARISONS = [
  ["before", "Before"],
  ["split", "Split"],
  ["after", "After"],
];

const thumbnails = new Map();

const preset = () => state.work.look.preset ?? declared("preset").default;

const scribblers = [
  scribbler("ink", "Scribble ink", "B", "What you paint stays ink."),
  scribbler("paper", "Scribble paper", "W", "What you paint stays paper."),
  scribbler("erase", "Erase scribbles", "E", "Rub scribbles out."),
];

export const look = {
  name: "look",
  label: "Look",
  tools: [[pan], scribblers],
  handle: (point) => state.tools.look === "pan" && divider.isUnder(point) && divider,
  previewed: motion,
  shortcuts: [
    { keys: ["c"], does: "Before, split or after", run: cycleComparison },
    { keys: ["m"], does: "Preview in motion", run: () => state.clip.count > 1 && previewMotion() },
  ],
  paint(pen) {
    paintLook(pen);
    if (state.tools.look === "pan" || state.shown.frame !== state.work.start) return;
    pen.shape(state.work.scribbles.ink, "#ff7a59", { tint: 0 });
    pen.shape(state.work.scribbles.paper, "#59b8ff", { tint: 0 });
  },
  bar: () => [
    segmented(
      "Comparison",
      COMPARISONS,
      () => state.compare,
      (compare) => update({ compare }),
    ),
    el(
      "select",
      { "aria-label": "Layer", onchange: (event) => update({ layer: event.target.value || null }) },
      el("option", { value: "" }, "Result"),
      state.about.layers.map((name) => el("option", { value: name }, `${capitalized(name)} layer`)),
    ),
    el(".spinner", { role: "status", "aria-label": "Drawing", hidden: () => !isStale() }),
  ],
  fault: () => state.lookFault,
  panel,
  foot: () => [
    el("p.note", { textContent: explanation }),
    el("button.primary", {
      hidden: () => state.clip.count < 2 || isRunning("motion"),
      textContent: `Preview ${state.about.seconds.motion} seconds in motion`,
      onclick: previewMotion,
    }),
    ...progress("motion", "Starting…"),
  ],
};

function panel() {
  const names = state.about.look.filter((it) => !["preset", "people", ...SUBJECT].includes(it));
  const rest = names.slice(SHOWN_FIRST);
  const isTuning = (name) => isSlider(name) || declared(name).enum;
  const controls = (group) => group.map((name) => control(name, setting(name)));
  return [
    section("Preset", el(".presets", {}, Object.keys(state.about.presets).map(presetButton))),
    section("Adjust", controls(names.slice(0, SHOWN_FIRST))),
    fold("Subject", controls(SUBJECT), el("p.note", {}, SUBJECT_NOTE)),
    fold("Colours", controls(rest.filter((name) => !isTuning(name)))),
    fold("Fine tuning", controls(rest.filter(isTuning))),
    fold("Curves and stencils", controls(state.about.curves)),
    fold(
      "People",
      checkbox(
        "Pick out the people who are tracked",
        () => state.work.picks_people,
        (picks_people) => edit({ picks_people }),
        { disabled: () => !hasOutlines() },
      ),
      el("p.note", { hidden: hasOutlines }, "Outline a frame under Track first."),
      controls(["people"]),
    ),
  ];
}

function setting(name) {
  const usual = () => {
    const value = state.about.presets[preset()]?.[name] ?? declared(name).default;
    return Array.isArray(value) ? value.join("; ") : value;
  };
  const changed = (value) => ({
    look: withKey(state.work.look, name, value === usual() ? undefined : value),
  });
  return {
    value: () => state.work.look[name] ?? usual(),
    isChanged: () => name in state.work.look,
    set: (value) => edit(changed(value)),
    sketch: (value) => sketch(changed(value)),
  };
}

/** A preset sets the sliders afresh. Colours and the like stay. */
function presetButton(name) {
  const choose = () => {
    const staying = Object.entries(state.work.look).filter(([key]) => !isSlider(key));
    edit({ look: { ...Object.fromEntries(staying), preset: name } });
  };
  thumbnails.set(name, el("canvas", { width: 1, height: 1 }));
  const needsPhoto = "subject" in state.about.presets[name];
  const properties = {
    "aria-pressed": () => preset() === name,
    hidden: () => needsPhoto && !state.clip.is_still && preset() !== name,
    onclick: choose,
  };
  return el("button", properties, thumbnails.get(name), capitalized(name));
}

function scribbler(name, label, key, hint) {
  const chosen = () => seek(state.work.start);
  const where = " Scribbles go on the first frame, and follow the motion.";
  return brush({ name, label, key, hint: hint + where, chosen }, (shape) => {
    if (state.frame !== state.work.start) return chosen();
    const { ink, paper } = state.work.scribbles;
    const covered = (layer, is) => (name === is ? union : minus)(layer, shape);
    sketch({ scribbles: { ink: covered(ink, "ink"), paper: covered(paper, "paper") } });
  });
}

function cycleComparison() {
  const place = COMPARISONS.findIndex(([name]) => name === state.compare);
  update({ compare: COMPARISONS[(place + 1) % COMPARISONS.length][0] });
}

function explanation() {
  const { frame, work, clip } = state;
  const first = within(motion(), frame) ? motion().first : frame;
  if (state.still?.clip === clip && state.still.lacksSubject) {
    return "No subject was found, so this is the plain look. Give a box under Subject.";
  }
  if (clip.count < 2) return "This is the picture that the job writes, pixel for pixel.";
  if (within(motion(), frame)) {
    return first === work.start
      ? "These are the job’s own first frames, pixel for pixel."
      : `This is how the job comes out when it starts at frame ${first}.`;
  }
  return first === work.start
    ? "This is the job’s first frame, pixel for pixel. Temporal acts on the frames after it."
    : "A still is drawn alone. In the job, Temporal also holds it to the frame before, so some borders differ.";
}

// The thumbnails wait for the first preview, which matters more.
watch(
  () => [state.clip, state.still?.clip === state.clip],
  async () => {
    const { clip, frame, still } = state;
    for (const canvas of thumbnails.values()) canvas.getContext("2d").reset();
    for (const [name, canvas] of still?.clip === clip ? thumbnails : []) {
      const picture = await get("thumbnail", { clip: clip.path, number: frame, preset: name });
      if (clip !== state.clip) return;
      Object.assign(canvas, { width: picture.width, height: picture.height });
      canvas.getContext("2d").drawImage(picture, 0, 0);
    }
  },
);
