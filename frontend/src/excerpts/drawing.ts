import { colourAt, INK, TEXT } from "../canvas/colours";
import { boxOn, closeUp, type Excerpt, type Sighting } from "./excerpt";

/** Real tracks come in pieces, and those of other moments would hide the fish in view. */
const ABSENT_ALPHA = 0.3;

/** Draws a frame with its trajectories: bold as far as the fish has come, and dashed ahead. */
export function drawFrame(
  canvas: HTMLCanvasElement,
  picture: CanvasImageSource,
  { video, start, stop, fish }: Excerpt,
  frame: number,
  whole: boolean,
): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const { width, height } = canvas;
  const shape = width / height / video.pixelAspect;
  const area = closeUp(whole ? [] : fish, video.width, video.height, shape);
  const down = Math.min(width / video.pixelAspect / area.w, height / area.h);
  const across = down * video.pixelAspect;
  const left = (width - area.w * across) / 2 - area.x * across;
  const top = (height - area.h * down) / 2 - area.y * down;
  pen.clearRect(0, 0, width, height);
  pen.drawImage(picture, left, top, video.width * across, video.height * down);

  const unit = devicePixelRatio;
  const stroke = (path: Path2D, colour: string, weight: number, dashes: number[] = []) => {
    pen.setLineDash(dashes.map((length) => length * unit));
    Object.assign(pen, { lineJoin: "round", strokeStyle: INK, lineWidth: (weight + 1.5) * unit }).stroke(
      path,
    );
    Object.assign(pen, { strokeStyle: colour, lineWidth: weight * unit }).stroke(path);
  };
  const line = (sightings: readonly Sighting[]) => {
    const path = new Path2D();
    for (const { x, y, w, h } of sightings)
      path.lineTo(left + (x + w / 2) * across, top + (y + h / 2) * down);
    return path;
  };
  for (const [index, sightings] of fish.entries()) {
    const colour = colourAt(index);
    const box = boxOn(sightings, frame);
    pen.globalAlpha = box ? 1 : ABSENT_ALPHA;
    stroke(line(sightings), colour, 1, [3, 3]);
    if (!box) continue;
    stroke(line(sightings.filter((each) => each.frame <= frame)), colour, 2);
    const outline = new Path2D();
    outline.rect(left + box.x * across, top + box.y * down, box.w * across, box.h * down);
    stroke(outline, colour, 1);
  }
  pen.globalAlpha = 1;
  pen.fillStyle = TEXT;
  pen.fillRect(0, height - 3 * unit, (width * (frame - start + 1)) / (stop - start), 3 * unit);
}
