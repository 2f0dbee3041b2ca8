import { INK, MUTED, TEXT } from "../canvas/colours";
import { type FrameWindow, ticks } from "./frame-window";

export const LANE_HEIGHT = 18;
/** Room at the left of a timeline for the lanes' labels. */
export const GUTTER = 112;
/** The fewest pixels between a ruler's labels. */
export const TICK_ROOM = 70;

/** One row of a timeline. Only the lanes in view are drawn, so there may be thousands. */
export interface Lane {
  id: string;
  label: string;
  draw(painter: LanePainter): void;
  /** Called on a press, with how many frames count as near at this zoom. May return a frame to go to instead. */
  press?(frame: number, near: number): number | undefined;
}

/** Draws in one lane, in frames. Ranges are half-open. */
export class LanePainter {
  readonly height = LANE_HEIGHT;

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly shown: FrameWindow,
    readonly width: number,
  ) {}

  get frameWidth(): number {
    return this.width / (this.shown.stop - this.shown.start);
  }

  /** The left edge of a frame. */
  x(frame: number): number {
    return (frame - this.shown.start) * this.frameWidth;
  }

  /** A painter for the part that begins at `first`, whose own frames count from 0. */
  from(first: number): LanePainter {
    const { start, stop } = this.shown;
    return new LanePainter(this.context, { start: start - first, stop: stop - first }, this.width);
  }

  /** A ruler's mark at the left edge of a frame, which need not be a whole one. */
  tick(frame: number, label: string): void {
    const { context, height } = this;
    const x = Math.round(this.x(frame));
    context.fillStyle = MUTED;
    context.fillRect(x, 4, 1, height - 4);
    context.fillText(label, x + 4, height / 2);
  }

  shows(start: number, stop: number): boolean {
    return stop > this.shown.start && start < this.shown.stop;
  }

  /** A bar over some frames, never too narrow to see. */
  bar(start: number, stop: number, colour: string, thickness = 10): void {
    if (!this.shows(start, stop)) return;
    const [left, right] = this.edges(start, stop);
    this.context.fillStyle = colour;
    this.context.fillRect(left, (this.height - thickness) / 2, right - left, thickness);
  }

  /** Stripes over a bar, to tell a stretch apart without colour. */
  hatch(start: number, stop: number, thickness = 10): void {
    if (!this.shows(start, stop)) return;
    const [left, right] = this.edges(start, stop);
    this.context.fillStyle = INK;
    for (let x = left + 1; x < right; x += 5) {
      this.context.fillRect(x, (this.height - thickness) / 2, Math.min(2, right - x), thickness);
    }
  }

  /** A keyframe's mark. */
  diamond(frame: number, fill: string, outline = INK, radius = 5): void {
    if (!this.shows(frame, frame + 1)) return;
    const [x, y] = [this.x(frame + 0.5), this.height / 2];
    const { context } = this;
    context.beginPath();
    context.moveTo(x - radius, y);
    context.lineTo(x, y - radius);
    context.lineTo(x + radius, y);
    context.lineTo(x, y + radius);
    context.closePath();
    Object.assign(context, { fillStyle: fill, strokeStyle: outline, lineWidth: 1 });
    context.fill();
    context.stroke();
  }

  /** A warning's mark: a wedge that hangs from the top of the lane. */
  wedge(frame: number, fill: string): void {
    if (!this.shows(frame, frame + 1)) return;
    const x = this.x(frame + 0.5);
    const { context } = this;
    context.beginPath();
    context.moveTo(x - 4, 0);
    context.lineTo(x + 4, 0);
    context.lineTo(x, 8);
    context.fillStyle = fill;
    context.fill();
  }

  private edges(start: number, stop: number): [number, number] {
    const left = Math.max(0, this.x(start));
    return [left, Math.max(left + 1.5, Math.min(this.width, this.x(stop)))];
  }
}

export const RULER: Lane = {
  id: "ruler",
  label: "",
  draw(painter) {
    for (const frame of ticks(painter.shown, painter.width / TICK_ROOM))
      painter.tick(frame + 0.5, String(frame));
  },
};

/** Draw the lanes that fall in a canvas `height` tall, scrolled down by `top`. */
export function drawLanes(painter: LanePainter, lanes: readonly Lane[], top: number, height: number): void {
  const { context, width } = painter;
  const first = Math.floor(top / LANE_HEIGHT);
  lanes.slice(first, Math.ceil((top + height) / LANE_HEIGHT)).forEach((lane, index) => {
    const clipped = (left: number, right: number, draw: () => void) => {
      context.save();
      context.translate(left, (first + index) * LANE_HEIGHT - top);
      context.beginPath();
      context.rect(0, 0, right - left, LANE_HEIGHT);
      context.clip();
      draw();
      context.restore();
    };
    context.fillStyle = TEXT;
    clipped(10, GUTTER - 6, () => context.fillText(lane.label, 0, LANE_HEIGHT / 2));
    clipped(GUTTER, GUTTER + width, () => {
      context.fillStyle = "#ffffff0a";
      if (lane.id !== RULER.id) context.fillRect(0, 1, width, LANE_HEIGHT - 2);
      lane.draw(painter);
    });
  });
}
