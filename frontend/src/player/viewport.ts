import { type Box, centre, type ImagePoint, imagePoint, type ScreenPoint, screenPoint } from "../geometry";
import { Emitter } from "../ui/emitter";
import { clamp, type FrameSize, type VideoInfo } from "./video";

const MOST_SCALE = 40;
const LEAST_ZOOM = 0.5;
const LEAST_FRAMED = 16; // image pixels

/** Where the picture lies on the stage, and how it is lit. Screen points are CSS pixels from the stage's corner. */
export class Viewport {
  readonly changed = new Emitter();
  width = 1;
  height = 1;
  /** 1 fits the picture to the stage. */
  zoom = 1;
  brightness = 1;
  contrast = 1;
  /** The image point at the middle of the stage. */
  private centre: ImagePoint;

  constructor(private picture: Pick<VideoInfo, "width" | "height" | "pixelAspect">) {
    this.centre = imagePoint(picture.width / 2, picture.height / 2);
  }

  /** Screen pixels to an image pixel, down and across. */
  get scaleY(): number {
    const { width, height, pixelAspect } = this.picture;
    return this.zoom * Math.min(this.width / (width * pixelAspect), this.height / height);
  }

  get scaleX(): number {
    return this.scaleY * this.picture.pixelAspect;
  }

  toScreen({ x, y }: ImagePoint): ScreenPoint {
    return screenPoint(
      (x - this.centre.x) * this.scaleX + this.width / 2,
      (y - this.centre.y) * this.scaleY + this.height / 2,
    );
  }

  toImage({ x, y }: ScreenPoint): ImagePoint {
    return imagePoint(
      (x - this.width / 2) / this.scaleX + this.centre.x,
      (y - this.height / 2) / this.scaleY + this.centre.y,
    );
  }

  resize(width: number, height: number): void {
    Object.assign(this, { width: Math.max(1, width), height: Math.max(1, height) });
    this.changed.emit();
  }

  fit(): void {
    this.zoom = 1;
    this.centreOn(imagePoint(this.picture.width / 2, this.picture.height / 2));
  }

  /** Show the whole of another picture, which may be of another size. */
  fitTo({ width, height }: FrameSize): void {
    this.picture = { width, height, pixelAspect: this.picture.pixelAspect };
    this.fit();
  }

  /** Look at this picture as another viewport looks at its own. */
  takeOver(other: Viewport): void {
    const { width, height, zoom, brightness, contrast, centre, picture } = other;
    Object.assign(this, { width, height, zoom, brightness, contrast });
    const [across, down] = [this.picture.width / picture.width, this.picture.height / picture.height];
    this.centreOn(imagePoint(centre.x * across, centre.y * down));
  }

  /** Magnify by `factor`, keeping what is under `at` in place. */
  zoomBy(factor: number, at = screenPoint(this.width / 2, this.height / 2)): void {
    const held = this.toImage(at);
    this.zoom = clamp(this.zoom * factor, LEAST_ZOOM, Math.max(1, (this.zoom * MOST_SCALE) / this.scaleY));
    const moved = this.toScreen(held);
    this.panBy(at.x - moved.x, at.y - moved.y);
  }

  /** Zoom until the box fills about a third of the stage. */
  frame(box: Box): void {
    const across = this.width / (Math.max(box.w, LEAST_FRAMED) * this.scaleX);
    const down = this.height / (Math.max(box.h, LEAST_FRAMED) * this.scaleY);
    this.zoomBy(Math.max(Math.min(across, down) / 3, 1 / this.zoom));
    this.centreOn(centre(box));
  }

  /** When zoomed in, pan to a box that has come near the stage's edge. */
  keepInView(box: Box): void {
    const { x, y } = this.toScreen(centre(box));
    const away = Math.max(Math.abs(x / this.width - 0.5), Math.abs(y / this.height - 0.5));
    if (this.zoom > 1 && away > 1 / 3) this.centreOn(centre(box));
  }

  panBy(right: number, down: number): void {
    this.centreOn(imagePoint(this.centre.x - right / this.scaleX, this.centre.y - down / this.scaleY));
  }

  /** The middle of the stage stays on the picture, so that the picture cannot be lost. */
  centreOn({ x, y }: ImagePoint): void {
    this.centre = imagePoint(clamp(x, 0, this.picture.width), clamp(y, 0, this.picture.height));
    this.changed.emit();
  }

  light(settings: { brightness?: number; contrast?: number }): void {
    Object.assign(this, settings);
    this.changed.emit();
  }
}
