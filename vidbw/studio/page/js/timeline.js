// The bar under the picture: transport, filmstrip, outlined frames and the chosen range.

import { el, field, filled } from "./dom.js";
import { icon, iconButton } from "./icons.js";
import { sampleOf, seek, togglePlaying } from "./player.js";
import { state, watch } from "./state.js";
import { edit } from "./work.js";

const strip = el("canvas");

export function startAt(frame) {
  const start = Math.min(Math.max(Math.round(frame) || 0, 0), state.clip.count - 1);
  edit({ start, end: state.work.end > start ? state.work.end : null });
}

/** The end is excluded. */
export function endAt(frame) {
  const end = frame >= 1 && frame < state.clip.count ? Math.round(frame) : null;
  edit({ end, start: end === null || state.work.start < end ? state.work.start : 0 });
}

export function clock(seconds, digits = 0) {
  const rounded = Number(seconds.toFixed(digits));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** `previewed()` gives the span of frames that a preview covers, if any. */
export function timeline(previewed) {
  const playing = el("button.play", {
    "aria-label": () => (state.playing ? "Pause" : "Play"),
    title: "Play or pause (Space)",
    onclick: togglePlaying,
  });
  const time = () => clock(state.frame / (state.work.fps ?? state.clip.fps), 1);
  return el(
    "footer.timeline",
    { hidden: () => state.clip.count < 2 },
    iconButton("back", "Previous frame", () => seek(state.frame - 1), { key: "←" }),
    filled(
      playing,
      () => [state.playing],
      () => icon(state.playing ? "pause" : "play"),
    ),
    iconButton("on", "Next frame", () => seek(state.frame + 1), { key: "→" }),
    field(
      "Frame number",
      () => state.frame,
      (text) => seek(Number(text)),
      { inputMode: "numeric" },
    ),
    el("span.time", { textContent: time }),
    track(previewed),
    iconButton("start", "Start here", () => startAt(state.frame), { key: "I" }),
    iconButton("end", "End here", () => endAt(state.frame + 1), { key: "O" }),
  );
}

function track(previewed) {
  const share = (frame) => `${(100 * Math.min(frame, state.clip.count)) / state.clip.count}%`;
  const band = (name, first, end) =>
    el(name, { "--from": () => share(first()), "--to": () => share(end()) });
  const mark = (frame) =>
    el("button.mark", {
      "--from": share(Number(frame) + 0.5),
      "aria-label": `Outlined frame ${frame}`,
      title: `Outlined frame ${frame}`,
      onclick: () => seek(frame),
    });
  return el(
    ".track",
    {},
    strip,
    band(
      ".left-out",
      () => 0,
      () => state.work.start,
    ),
    band(
      ".left-out",
      () => state.work.end ?? Infinity,
      () => Infinity,
    ),
    band(
      ".previewed",
      () => previewed()?.first ?? 0,
      () => previewed()?.end ?? 0,
    ),
    el(".playhead", { "--from": () => share(state.frame + 0.5) }),
    el("input", {
      type: "range",
      "aria-label": "Position",
      max: () => state.clip.count - 1,
      value: () => state.frame,
      oninput: (event) => seek(event.target.valueAsNumber),
    }),
    filled(
      el("div"),
      () => [state.work.outlines],
      () => Object.keys(state.work.outlines).map(mark),
    ),
  );
}

function paintStrip() {
  strip.width = strip.clientWidth * devicePixelRatio;
  strip.height = strip.clientHeight * devicePixelRatio;
  if (!state.filmstrip || !strip.height) return;
  const [width, height] = state.clip.size;
  const tile = Math.max(Math.round((strip.height * width) / height), 8);
  const context = strip.getContext("2d");
  context.imageSmoothingQuality = "high";
  for (let x = 0; x < strip.width; x += tile) {
    const part = sampleOf(((x + tile / 2) / strip.width) * state.clip.count);
    context.drawImage(state.filmstrip, ...part, x, 0, tile - 1, strip.height);
  }
}

new ResizeObserver(paintStrip).observe(strip);
watch(() => [state.filmstrip], paintStrip);
