// The picture: zoomed, panned, and drawn on by the tool in hand.

import { el } from "./dom.js";
import { Pen } from "./pen.js";
import { state, update, watch } from "./state.js";

const MARGIN = { left: 68, right: 24, top: 60, bottom: 44 }; // Clear of the floating controls.
const MOST_ZOOM = 48;
const SHARP_FROM = 3;

export const canvas = el("canvas", { tabIndex: 0, role: "img", "aria-label": "The picture" });
export const view = { x: 0, y: 0, scale: 1, isFitted: true };

let scene = null;
let gesture = null;
let pointer = null;
let isDue = false;
let space = null;

/** `scene()` gives what the open tab shows: `paint(pen, pointer)`, and the `tool(pointer)`. */
export function stageScene(current) {
  scene = current;
}

export function toPicture([x, y]) {
  return [(x - view.x) / view.scale, (y - view.y) / view.scale];
}

export function fit() {
  frame([0, 0, ...state.clip.size]);
  view.isFitted = true;
}

/** Fill the stage with a box of the picture. */
export function frame([left, top, right, bottom]) {
  const width = Math.max(canvas.clientWidth - MARGIN.left - MARGIN.right, 50);
  const height = Math.max(canvas.clientHeight - MARGIN.top - MARGIN.bottom, 50);
  const scale = Math.min(width / (right - left), height / (bottom - top), MOST_ZOOM);
  const x = MARGIN.left + (width - (left + right) * scale) / 2;
  move(x, MARGIN.top + (height - (top + bottom) * scale) / 2, scale);
}

export function zoomBy(factor, [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2]) {
  const least = Math.min(100 / Math.max(...state.clip.size), 1);
  const scale = Math.min(Math.max(view.scale * factor, least), MOST_ZOOM);
  const ratio = scale / view.scale;
  move(x - (x - view.x) * ratio, y - (y - view.y) * ratio, scale);
}

/** While the space bar is down, a drag pans. */
export function holdSpace() {
  space ??= { isTap: true };
  repaint();
}

/** Returns whether it was only tapped. */
export function releaseSpace() {
  const isTap = space?.isTap;
  space = null;
  repaint();
  return isTap;
}

export function repaint() {
  if (!isDue) requestAnimationFrame(paint);
  isDue = true;
}

function move(x, y, scale) {
  Object.assign(view, { x, y, scale, isFitted: false });
  update({ zoom: scale });
  repaint();
}

function paint() {
  isDue = false;
  const ratio = devicePixelRatio;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((n) =>
    Math.round(n * ratio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  if (!state.shown) return;
  const scale = view.scale * ratio;
  context.setTransform(scale, 0, 0, scale, Math.round(view.x * ratio), Math.round(view.y * ratio));
  context.imageSmoothingEnabled = view.scale < SHARP_FROM || state.shown.isRough;
  context.imageSmoothingQuality = scale < 1 ? "medium" : "low";
  context.drawImage(state.shown.picture, ...(state.shown.part ?? []), 0, 0, ...state.clip.size);
  if (state.shown.isRough) return;
  const pen = new Pen(context, view.scale);
  scene().paint(pen, pointer);
  const tool = scene().tool(pointer);
  tool.paint?.(pen, pointer);
  canvas.style.cursor = space || !tool.press ? "grab" : (tool.cursor?.(pointer) ?? "crosshair");
}

function onStage(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

function panning(event) {
  const [x, y] = [view.x - event.clientX, view.y - event.clientY];
  if (space) space.isTap = false;
  return { drag: (_, { clientX, clientY }) => move(x + clientX, y + clientY, view.scale) };
}

canvas.onpointerdown = (event) => {
  if (!state.shown || gesture) return;
  canvas.setPointerCapture(event.pointerId);
  pointer = toPicture(onStage(event));
  const tool = scene().tool(pointer);
  if (event.button || space || !tool.press) gesture = panning(event);
  else if (state.shown.frame === state.frame && !state.shown.isRough) {
    update({ playing: false });
    gesture = tool.press(pointer, event);
  }
  repaint();
};

canvas.onpointermove = (event) => {
  pointer = toPicture(onStage(event));
  gesture?.drag?.(pointer, event);
  repaint();
};

canvas.onlostpointercapture = () => {
  const ended = gesture;
  gesture = null;
  repaint();
  return ended?.release?.();
};

canvas.onpointerleave = () => {
  pointer = null;
  repaint();
};

canvas.oncontextmenu = (event) => event.preventDefault();

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (!state.clip) return;
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  // A pinch on a trackpad arrives as a wheel with Ctrl, in small steps.
  zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), onStage(event));
});

new ResizeObserver(() => (state.clip && view.isFitted ? fit() : repaint())).observe(canvas);
watch(() => [state.clip], fit);

// A slider or a progress report changes nothing here, and painting would delay the preview.
watch(() => {
  const { tasks, work, past, future, saving, ...rest } = state;
  return [...Object.values(rest), ...Object.values({ ...work, look: null })];
}, repaint);
