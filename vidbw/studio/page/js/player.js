// Which frame is on screen: seeking, stepping and playing.

import { get, newestOnly } from "./api.js";
import { showError } from "./notices.js";
import { state, update, watch } from "./state.js";

const KEPT_PIXELS = 80e6;
const ROUGH_FROM = 12; // Frames away from the one on screen, beyond which the filmstrip stands in.

const kept = new Map();
let overlay = () => null;
let span = () => null;
let playback = 0;

/**
 * Let previews take part: `picture(frame)` is fetched and shown together with the frame, and
 * playing loops over `loop()`, a span of frames, if it begins within it.
 */
export function accompany(picture, loop) {
  [overlay, span] = [picture, loop];
}

export function within(stretch, frame) {
  return !!stretch && stretch.first <= frame && frame < stretch.end;
}

export function seek(number) {
  const frame = Math.min(Math.max(Math.round(number) || 0, 0), state.clip.count - 1);
  update({ frame, playing: false });
}

export function togglePlaying() {
  update({ playing: !state.playing && state.clip.count > 1 });
}

/** A picture from the studio, kept for the next time that the same `edition` is wanted. */
export function picture(name, query, edition = 0) {
  const key = JSON.stringify([name, query, edition]);
  const promise = kept.get(key) ?? get(name, query);
  kept.delete(key);
  kept.set(key, promise);
  promise.catch(() => kept.delete(key));
  const [width, height] = state.clip.size;
  while (kept.size > Math.max(KEPT_PIXELS / (width * height), 4))
    kept.delete(kept.keys().next().value);
  return promise;
}

/** Where the filmstrip holds the sample that is nearest to a frame. */
export function sampleOf(frame) {
  const { filmstrip, clip } = state;
  const count = Math.round(filmstrip.height / ((filmstrip.width * clip.size[1]) / clip.size[0]));
  const place = Math.min(Math.floor((frame / clip.count) * count), count - 1);
  return [0, (place * filmstrip.height) / count, filmstrip.width, filmstrip.height / count];
}

export const refresh = newestOnly(async () => {
  const { clip, frame } = state;
  const shown = await load(frame);
  const isOvertaken = state.shown?.isRough && state.frame !== frame;
  if (clip === state.clip && !state.playing && !isOvertaken) update({ shown });
  if (state.frame === frame) prefetch(frame + 1);
});

async function load(frame) {
  const source = picture("frame", { clip: state.clip.path, number: frame });
  const [bitmap, art] = await Promise.all([source, overlay(frame)]);
  return { frame, picture: bitmap, art };
}

function prefetch(frame) {
  if (frame < state.clip.count) load(frame).catch(() => {}); // It is reported if it is wanted.
}

/** Every frame is shown, so a clip that decodes slowly plays slowly. */
async function play() {
  const mine = ++playback;
  const loop = within(span(), state.frame) ? span() : { first: 0, end: state.clip.count };
  const after = (frame) => (frame + 1 < loop.end ? frame + 1 : loop.first);
  let due = performance.now();
  while (state.playing && mine === playback) {
    const frame = after(state.frame);
    const loading = load(frame);
    prefetch(after(frame));
    const shown = await loading;
    due = Math.max(due + 1000 / (state.work.fps ?? state.clip.fps), performance.now());
    await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
    if (state.playing && mine === playback) update({ frame, shown });
  }
}

watch(
  () => [state.clip],
  async () => {
    const { clip } = state;
    kept.clear();
    if (clip.count < 2) return;
    await refresh();
    const filmstrip = await get("filmstrip", { clip: clip.path });
    if (clip === state.clip) update({ filmstrip });
  },
);

watch(
  () => [state.clip, state.frame, state.playing],
  () => {
    const { filmstrip, frame, shown, playing } = state;
    if (playing && shown?.frame === frame) return;
    if (filmstrip && (shown?.isRough || Math.abs(shown?.frame - frame) > ROUGH_FROM)) {
      update({ shown: { frame, picture: filmstrip, part: sampleOf(frame), isRough: true } });
    }
    refresh();
  },
);

watch(
  () => [state.playing],
  () =>
    state.playing &&
    play().catch((error) => {
      update({ playing: false });
      showError(error);
    }),
);
