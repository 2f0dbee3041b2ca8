import type { FrameSize } from "./video";

const NO_PADDING = { width: 0, height: 0 };

/**
 * The frame on show, held in a canvas. A <video> changes its picture when it pleases, so overlays on it
 * slip by a frame; a canvas changes only in the task that also redraws them.
 *
 * The canvas has as many pixels as its picture, and is always laid out at the frame's size.
 */
export class FramePicture implements FrameSize {
  readonly canvas = document.createElement("canvas");
  /** Of the frame on show. Only in an image set do they change. */
  width = 0;
  height = 0;
  private readonly context = this.canvas.getContext("2d", { alpha: false });

  constructor(size: FrameSize) {
    this.layOut(size);
  }

  /** The picture's pixels to each of the frame's: under 1 while it comes from a smaller copy. */
  get detail(): number {
    return this.canvas.height / this.height;
  }

  /** Show a frame of this size. Padding at the image's right and bottom falls off the canvas. */
  draw(image: CanvasImageSource, size: FrameSize, detail = 1, padding: FrameSize = NO_PADDING): void {
    const { canvas } = this;
    const { width, height } = scaledSize(size, detail);
    this.layOut(size);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.context?.drawImage(image, 0, 0, width + padding.width, height + padding.height);
  }

  private layOut({ width, height }: FrameSize): void {
    if (width === this.width && height === this.height) return;
    Object.assign(this, { width, height });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
  }
}

export const scaledSize = ({ width, height }: FrameSize, scale: number): FrameSize => ({
  width: Math.max(1, Math.round(width * scale)),
  height: Math.max(1, Math.round(height * scale)),
});
