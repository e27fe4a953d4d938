// Masks as rising lists of the places where they begin and end; see shapes.py.

import { state } from "./state.js";

const stride = () => state.clip.size[0] + 1;
const traced = new WeakMap();

export const union = (one, other) => combine(one, other, (a, b) => a || b);
export const minus = (one, other) => combine(one, other, (a, b) => a && !b);
export const common = (one, other) => combine(one, other, (a, b) => a && b);

export function area(shape) {
  return shape.reduce((sum, place, index) => sum + (index % 2 ? place : -place), 0);
}

/** The pixels whose centres lie inside. */
export function polygon(points) {
  const ys = points.map(([, y]) => y);
  return scan(Math.min(...ys), Math.max(...ys), (y) => {
    const crossings = [];
    points.forEach(([x0, y0], index) => {
      const [x1, y1] = points.at(index - 1);
      if (y0 <= y !== y1 <= y) crossings.push(x0 + ((y - y0) * (x1 - x0)) / (y1 - y0));
    });
    return crossings.sort((a, b) => a - b);
  });
}

export function corners([x0, y0], [x1, y1]) {
  return [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ];
}

export function disc(point, radius) {
  const [x, y] = centreOf(point);
  return scan(y - radius, y + radius, (row) => {
    const reach = Math.sqrt(Math.max(radius ** 2 - (row - y) ** 2, 0));
    return [x - reach, x + reach];
  });
}

/** What a round brush covers on its way from one point to another. */
export function stroke(from, to, radius) {
  const [[x0, y0], [x1, y1]] = [centreOf(from), centreOf(to)];
  const scale = radius / (Math.hypot(x1 - x0, y1 - y0) || 1);
  const [dx, dy] = [(y0 - y1) * scale, (x1 - x0) * scale];
  const sides = [
    [x0 + dx, y0 + dy],
    [x1 + dx, y1 + dy],
    [x1 - dx, y1 - dy],
    [x0 - dx, y0 - dy],
  ];
  return union(polygon(sides), union(disc(from, radius), disc(to, radius)));
}

export function centreOf([x, y]) {
  return [Math.floor(x) + 0.5, Math.floor(y) + 0.5];
}

/** A shape's `inside` and `border` as paths, and its `box` as left, top, right and bottom. */
export function trace(shape) {
  if (traced.has(shape)) return traced.get(shape);
  const [inside, border] = [new Path2D(), new Path2D()];
  const box = [Infinity, Infinity, 0, 0];
  for (const [y, left, right] of runs(shape)) {
    inside.rect(left, y, right - left, 1);
    for (const x of [left, right]) {
      border.moveTo(x, y);
      border.lineTo(x, y + 1);
    }
    box.splice(0, 4, Math.min(box[0], left), Math.min(box[1], y), Math.max(box[2], right), y + 1);
  }
  const lowered = shape.map((place) => place + stride());
  for (const [y, left, right] of runs(combine(shape, lowered, (a, b) => a !== b))) {
    border.moveTo(left, y);
    border.lineTo(right, y);
  }
  traced.set(shape, { inside, border, box });
  return traced.get(shape);
}

function* runs(shape) {
  for (let index = 0; index < shape.length; index += 2) {
    const left = shape[index] % stride();
    yield [Math.floor(shape[index] / stride()), left, left + shape[index + 1] - shape[index]];
  }
}

/** Build a shape from where the middle of each row crosses its border. */
function scan(top, bottom, crossings) {
  const [width, height] = state.clip.size;
  const shape = [];
  for (let y = Math.max(Math.floor(top), 0); y < Math.min(bottom, height); y++) {
    for (const x of crossings(y + 0.5)) {
      const place = y * stride() + Math.min(Math.max(Math.round(x), 0), width);
      if (shape.at(-1) === place) shape.pop();
      else shape.push(place);
    }
  }
  return shape;
}

function combine(one, other, keeps) {
  const shape = [];
  for (let i = 0, j = 0; i < one.length || j < other.length;) {
    const place = Math.min(one[i] ?? Infinity, other[j] ?? Infinity);
    if (one[i] === place) i++;
    if (other[j] === place) j++;
    if (keeps(i % 2 === 1, j % 2 === 1) !== (shape.length % 2 === 1)) shape.push(place);
  }
  return shape;
}
