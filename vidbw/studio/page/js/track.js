// The Track tab: outline a frame, draw regions, and try the tracker.

import { el, section } from "./dom.js";
import * as objects from "./objects.js";
import * as proposals from "./proposals.js";
import { cornerAt, paintRegions, regionList, regionTools } from "./regions.js";
import { polygon } from "./shapes.js";
import { state, update, watch } from "./state.js";
import { brush, pan, points } from "./tools.js";
import { correctFrame, paintTrial, trialControls, trialSummary, tryTracker } from "./trial.js";
import { edit, sketch } from "./work.js";

const NEW = "new"; // In place of a selected id, for the object that is about to be drawn.

const polygonTool = points(
  {
    name: "polygon",
    label: "Polygon",
    key: "P",
    hint: "Click round an area and press Enter. Alt cuts it away; Shift joins it to the selected object.",
  },
  (figure, { altKey, shiftKey }) => edit(drawing(polygon(figure), altKey, shiftKey)),
);

const brushTool = brush(
  {
    name: "brush",
    label: "Brush",
    key: "B",
    hint: "Paint the selected object. N starts a new one.",
  },
  (shape, { altKey }) => sketch(drawing(shape, altKey, true)),
);

const eraser = brush(
  { name: "erase", label: "Eraser", key: "E", hint: "Rub out what is not an object." },
  (shape) => sketch(drawing(shape, true)),
);

export const track = {
  name: "track",
  label: "Track",
  tools: [[pan, proposals.pick], [polygonTool, brushTool, eraser], regionTools],
  handle: (point) => state.tools.track === "pick" && cornerAt(point),
  previewed: () => state.trial,
  shortcuts: [
    { keys: ["a"], does: "Accept all proposals", run: proposals.acceptAll },
    { keys: ["n"], does: "Start a new object", run: newObject },
    { keys: ["f"], does: "Zoom to the selected object", run: objects.zoomToSelected },
    { keys: ["Delete", "Backspace"], does: "Delete it", run: () => objects.remove(state.selected) },
    { keys: ["Escape"], does: "Select nothing", run: () => update({ selected: null }) },
    { keys: ["t"], does: "Try the tracker", run: tryTracker },
  ],
  paint(pen, pointer) {
    const { frame } = state.shown;
    paintRegions(pen);
    if (frame === state.frame) proposals.paintProposals(pen, pointer);
    if (state.work.outlines[frame]) objects.paintObjects(pen, state.work.outlines[frame]);
    else paintTrial(pen, frame);
  },
  panel: () => [
    section(
      "Outlines",
      proposals.proposalControls(),
      objects.objectList(),
      el("button.quiet", { onclick: newObject }, "Draw a new object"),
      el("p.note", {
        textContent: () => (objects.hasOutlines() ? `Saved as ${state.clip.outlines}` : ""),
      }),
    ),
    section(
      "Regions",
      regionList(),
      el(
        "p.note",
        { hidden: () => state.work.regions.length > 0 },
        "Draw what to ignore, and lines and zones to count at, with the tools on the left.",
      ),
    ),
    el("section", { hidden: () => !state.trial }, el("h2", {}, "Trial"), trialSummary()),
  ],
  foot: trialControls,
};

/** A shape extends the object that it touches; if one is selected, then only that one. */
function drawing(shape, erases, joinsSelected) {
  correctFrame(); // Or one stroke on a frame of the trial would replace everyone in it.
  if (erases) return objects.withShapes(objects.erasing(shape));
  const [shapes, selected] = [objects.shapesHere(), objects.selectedHere()];
  if (selected && joinsSelected) return objects.adding(shape, selected);
  const rivals = selected ? { [selected]: shapes[selected] } : shapes;
  return objects.adding(shape, state.selected === NEW ? null : objects.touched(rivals, shape));
}

function newObject() {
  const isDrawing = ["polygon", "brush"].includes(state.tools.track);
  update({ selected: NEW, tools: isDrawing ? state.tools : { ...state.tools, track: "polygon" } });
}

// The first visit to a clip's tab finds a frame to outline.
let visited = null;
watch(
  () => [state.clip, state.tab],
  () => {
    if (state.tab !== "track" || visited === state.clip) return;
    visited = state.clip;
    if (!objects.hasOutlines() && state.clip.count > 1) proposals.suggestFrame();
  },
);
