import { type Box, type ImagePoint, imagePoint, isDot, type ScreenPoint, type Shape } from "../geometry";
import { INK } from "./colours";

/** Size a canvas for this screen's density, clear it, and return a context that draws in CSS pixels. */
export function blankSurface(
  canvas: HTMLCanvasElement | null,
  width: number,
  height: number,
): CanvasRenderingContext2D | null {
  const context = canvas?.getContext("2d");
  if (!canvas || !context || width <= 0 || height <= 0) return null;
  const [columns, rows] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== columns || canvas.height !== rows) {
    Object.assign(canvas, { width: columns, height: rows });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  context.setTransform(columns / width, 0, 0, rows / height, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = "500 11px system-ui, sans-serif";
  context.textBaseline = "middle";
  context.lineJoin = "round";
  return context;
}

export interface Projection {
  readonly width: number;
  readonly height: number;
  toScreen(point: ImagePoint): ScreenPoint;
}

export interface Stroke {
  colour: string;
  /** In screen pixels, at any zoom. */
  width?: number;
  dash?: number[];
  /** Opacity of the inside, 0-1. */
  fill?: number;
  opacity?: number;
}

type LabelSide = "above" | "below";

const DOT_RADIUS = 4.5;
const LABEL_HEIGHT = 16;

/** Draws over the picture in image coordinates. Lines get a dark edge, so that they show on sand and on water. */
export class Painter {
  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly projection: Projection,
  ) {}

  /** The contour if there is one, else the box; a dot is drawn as a ring. */
  shape(shape: Shape, stroke: Stroke): void {
    const { box, contour } = shape;
    const { x, y, w, h } = box;
    if (contour) this.path(contour, stroke, true);
    else if (isDot(shape)) this.dot(imagePoint(x, y), { fill: 0.3, ...stroke }, DOT_RADIUS);
    else {
      const corners = [
        imagePoint(x, y),
        imagePoint(x + w, y),
        imagePoint(x + w, y + h),
        imagePoint(x, y + h),
      ];
      this.path(corners, stroke, true);
    }
  }

  path(points: readonly ImagePoint[], stroke: Stroke, closed = false): void {
    this.context.beginPath();
    for (const point of points) {
      const { x, y } = this.projection.toScreen(point);
      this.context.lineTo(x, y);
    }
    if (closed) this.context.closePath();
    this.paint(stroke);
  }

  dot(at: ImagePoint, stroke: Stroke, radius = 3): void {
    const { x, y } = this.projection.toScreen(at);
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.paint({ fill: 1, ...stroke });
  }

  square(at: ImagePoint, stroke: Stroke, radius = 3): void {
    const { x, y } = this.projection.toScreen(at);
    this.context.beginPath();
    this.context.rect(x - radius, y - radius, 2 * radius, 2 * radius);
    this.paint({ fill: 1, ...stroke });
  }

  /** Where `label` would draw, in screen pixels, or null if the shape is off the stage. */
  labelPlace({ box }: Shape, text: string, side: LabelSide): Box | null {
    const { context, projection } = this;
    const from = projection.toScreen(imagePoint(box.x, box.y));
    const to = projection.toScreen(imagePoint(box.x + box.w, box.y + box.h));
    if (to.x < 0 || to.y < 0 || from.x > projection.width || from.y > projection.height) return null;
    const width = context.measureText(text).width + 10;
    const [above, below] = [from.y - LABEL_HEIGHT - 7, to.y + 7];
    const fitsBelow = below + LABEL_HEIGHT <= projection.height;
    const y = Math.max(0, fitsBelow && (side === "below" || above < 0) ? below : above);
    const x = Math.max(0, Math.min(from.x - 1, projection.width - width));
    return { x, y, w: width, h: LABEL_HEIGHT };
  }

  /** A tag above a shape, or below it; on the other side where the stage's edge is in the way. */
  label(shape: Shape, text: string, colour: string, side: LabelSide = "above"): void {
    const { context } = this;
    const place = this.labelPlace(shape, text, side);
    if (!place) return;
    const { x, y, w, h } = place;
    context.beginPath();
    context.roundRect(x, y, w, h, 4);
    context.fillStyle = `${INK}c0`;
    context.fill();
    context.fillStyle = colour;
    context.fillText(text, x + 5, y + h / 2 + 0.5);
  }

  /** Lines across the stage through a point, for lining a box up with a snout and a fin. */
  crosshair(at: ImagePoint): void {
    const { x, y } = this.projection.toScreen(at);
    this.context.fillStyle = "#ffffff70";
    this.context.fillRect(0, Math.round(y), this.projection.width, 1);
    this.context.fillRect(Math.round(x), 0, 1, this.projection.height);
  }

  /** Darken everything but a box. */
  spotlight({ x, y, w, h }: Box): void {
    const { context, projection } = this;
    const from = projection.toScreen(imagePoint(x, y));
    const to = projection.toScreen(imagePoint(x + w, y + h));
    context.beginPath();
    context.rect(0, 0, projection.width, projection.height);
    context.rect(from.x, from.y, to.x - from.x, to.y - from.y);
    context.fillStyle = `${INK}60`;
    context.fill("evenodd");
  }

  private paint({ colour, width = 1.5, dash = [], fill = 0, opacity = 1 }: Stroke): void {
    const { context } = this;
    context.setLineDash(dash);
    Object.assign(context, { globalAlpha: opacity * 0.6, strokeStyle: INK, lineWidth: width + 2 });
    context.stroke();
    if (fill) {
      Object.assign(context, { globalAlpha: fill * opacity, fillStyle: colour });
      context.fill();
    }
    Object.assign(context, { globalAlpha: opacity, strokeStyle: colour, lineWidth: width });
    context.stroke();
    context.globalAlpha = 1;
  }
}
