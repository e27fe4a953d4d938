// The ways of drawing. `press(point, event)` starts a gesture, and returns its `drag` and `release`.

import { LIGHT } from "./pen.js";
import { centreOf, corners, stroke } from "./shapes.js";
import { repaint, view } from "./stage.js";
import { state, update } from "./state.js";
import { edit } from "./work.js";

const NEAR = 6; // screen pixels
export const LARGEST_BRUSH = 300;

export const pan = { name: "pan", label: "Pan", key: "H", hint: "Drag to pan, scroll to zoom." };

export function isNear([x0, y0], [x1, y1]) {
  return Math.hypot(x1 - x0, y1 - y0) * view.scale < NEAR;
}

export function reach() {
  return Math.max(NEAR / view.scale, 0.5);
}

export function onPicture(point) {
  return point.map((value, axis) => Math.min(Math.max(value, 0), state.clip.size[axis]));
}

export function resizeBrush(steps) {
  const size = Math.round(state.brush * 1.2 ** steps + steps / 2);
  update({ brush: Math.min(Math.max(size, 1), LARGEST_BRUSH) });
}

/** `cover(shape, event)` is given each stretch of a stroke, and shows it with `sketch`. */
export function brush(description, cover) {
  return {
    ...description,
    isBrush: true,
    press(start, event) {
      let last = start;
      const drag = (point) => {
        cover(stroke(last, point, state.brush / 2), event);
        last = point;
      };
      drag(start);
      return { drag, release: () => edit() };
    },
    paint: (pen, pointer) => pointer && pen.circle(centreOf(pointer), state.brush / 2, LIGHT),
  };
}

/** A click calls `click(point, event)`, and a drag calls `box(from, to, event)`. */
export function pointing(description, click, box) {
  let span = null;
  return {
    ...description,
    press(start, event) {
      return {
        drag(point) {
          if (span || !isNear(start, point)) span = [start, point].map(onPicture);
        },
        release() {
          const ended = span;
          span = null;
          return ended ? box(...ended, event) : click(start, event);
        },
      };
    },
    paint: (pen) => span && pen.line(corners(...span), LIGHT, { closed: true, dashed: true }),
  };
}

/**
 * Clicks lay points. Enter, or a click on the first or the last, calls `finish(points, event)`.
 * One drag makes a box or, if the figure is not closed, a straight line.
 */
export function points(description, finish, { closed = true } = {}) {
  const fewest = closed ? 3 : 2;
  let laid = [];
  let dragged = null;
  const end = (figure, event) => {
    laid = [];
    dragged = null;
    repaint();
    if (figure.length >= fewest) finish(figure, event);
  };
  return {
    ...description,
    press(pressed, event) {
      const start = onPicture(pressed);
      const ends = closed ? [laid[0], laid.at(-1)] : [laid.at(-1)];
      if (laid.length >= fewest && ends.some((point) => isNear(point, start)))
        return end(laid, event);
      laid.push(start);
      return {
        drag(point) {
          if (laid.length !== 1 || isNear(start, point)) return;
          dragged = closed ? corners(start, onPicture(point)) : [start, onPicture(point)];
        },
        release: () => dragged && end(dragged, event),
      };
    },
    /** Returns whether the key was used. */
    type(event) {
      if (!laid.length) return false;
      if (event.key === "Enter") end(laid, event);
      else if (event.key === "Escape") end([]);
      else if (event.key === "Backspace" || event.key === "Delete") laid.pop();
      else return false;
      repaint();
      return true;
    },
    drop: () => end([]),
    paint(pen, pointer) {
      const figure = dragged ?? [...laid, ...(pointer ? [onPicture(pointer)] : [])];
      pen.line(figure, LIGHT, { closed: closed && !!dragged, tint: closed ? 0.15 : 0 });
      laid.forEach((point) => pen.dot(point, LIGHT));
    },
  };
}
