// The page's one state. Values are replaced and never changed in place, so `===` tells a change.

export const state = {
  about: null,
  clip: null,
  work: null,
  tab: "look",
  tools: { look: "pan", track: "pick", export: "pan" },
  brush: 12,
  zoom: 1,
  frame: 0,
  shown: null, // The frame on screen, which lags behind `frame` while that loads.
  filmstrip: null,
  playing: false,
  tasks: {},
  saving: false,
  past: [],
  future: [],
};

const listeners = [];
let isDue = false;

export function update(changes = {}) {
  Object.assign(state, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    for (const listener of listeners) listener();
  });
}

export function onUpdate(listener) {
  listeners.push(listener);
}

export function same(one, other) {
  return one?.length === other.length && other.every((value, place) => value === one[place]);
}

/** Call `react` whenever one of the values that `select` lists has changed. */
export function watch(select, react) {
  let seen;
  onUpdate(() => {
    if (!state.clip) return;
    const values = select();
    if (same(seen, values)) return;
    seen = values;
    react();
  });
}

/** A copy of an object with one key set or, given undefined, removed. */
export function withKey(object, key, value) {
  const { [key]: _, ...rest } = object;
  return value === undefined ? rest : { ...object, [key]: value };
}
