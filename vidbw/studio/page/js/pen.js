// Marks over the picture. Places are in its pixels, and weights in the screen's.

import { trace } from "./shapes.js";

export const DARK = "#0c0c0d";
export const LIGHT = "#ffffff";
export const TAG_RISE = 16; // From a tag's point to its middle.
const SHADE = "#0c0c0d99";

export class Pen {
  constructor(context, scale) {
    this.context = context;
    this.unit = 1 / scale;
  }

  shape(shape, colour, { tint = 0.22, weight = 1.5 } = {}) {
    const { inside, border } = trace(shape);
    this.fill(inside, colour, tint);
    this.outline(border, colour, weight);
  }

  line(points, colour, { closed = false, tint = 0, weight = 1.5, dashed = false } = {}) {
    const path = new Path2D();
    points.forEach((point) => path.lineTo(...point));
    if (closed) path.closePath();
    this.fill(path, colour, tint);
    this.context.setLineDash(dashed ? [5 * this.unit, 5 * this.unit] : []);
    this.outline(path, colour, weight);
    this.context.setLineDash([]);
  }

  circle([x, y], radius, colour, tint = 0) {
    const path = new Path2D();
    path.arc(x, y, radius, 0, 2 * Math.PI);
    this.outline(path, colour, 1);
    this.fill(path, colour, tint);
  }

  dot(point, colour) {
    this.circle(point, 3.5 * this.unit, colour, 1);
  }

  /** A label centred above a point. */
  tag(text, [x, y], ground, colour = DARK) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    context.scale(this.unit, this.unit);
    context.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
    context.textAlign = "center";
    const width = Math.max(context.measureText(text).width + 12, 18);
    const plate = new Path2D();
    plate.roundRect(-width / 2, -TAG_RISE - 9, width, 18, 5);
    this.fill(plate, ground, 1);
    context.fillStyle = colour;
    context.fillText(text, 0, 4 - TAG_RISE);
    context.restore();
  }

  fill(path, colour, opacity) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: opacity });
    this.context.fill(path);
    this.context.globalAlpha = 1;
  }

  /** With a dark rim, to show on any ground. */
  outline(path, colour, weight) {
    for (const [strokeStyle, width] of [
      [SHADE, weight + 1.5],
      [colour, weight],
    ]) {
      const lineWidth = width * this.unit;
      Object.assign(this.context, { strokeStyle, lineWidth, lineCap: "round", lineJoin: "round" });
      this.context.stroke(path);
    }
  }
}

export function above([left, top, right]) {
  return [(left + right) / 2, top];
}
