import { type Box, lerpBox } from "../geometry";
import { clamp, type VideoInfo } from "../player/video";

/** Where one fish is on one frame. */
export interface Sighting extends Box {
  frame: number;
}

/** Frames `start` to `stop` of a video, `stop` excluded, with each fish's sightings in frame order. */
export interface Excerpt {
  video: VideoInfo;
  start: number;
  stop: number;
  fish: readonly (readonly Sighting[])[];
}

/** Behaviour is read against the reef, so a close-up keeps this share of the picture at least. */
const LEAST_SHARE = 0.4;
const MARGIN = 1.3;

/** The part of the picture that holds the fish all along, as near to `shape` (width over height) as fits. */
export function closeUp(fish: Excerpt["fish"], width: number, height: number, shape: number): Box {
  const all = fish.flat();
  if (!all.length) return { x: 0, y: 0, w: width, h: height };
  let [left, top, right, bottom] = [width, height, 0, 0];
  for (const { x, y, w, h } of all) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + w), Math.max(bottom, y + h)];
  }
  const wanted = Math.max(MARGIN * (right - left), MARGIN * (bottom - top) * shape, LEAST_SHARE * width);
  const [w, h] = [Math.min(wanted, width), Math.min(wanted / shape, height)];
  return {
    x: clamp((left + right - w) / 2, 0, width - w),
    y: clamp((top + bottom - h) / 2, 0, height - h),
    w,
    h,
  };
}

/** A fish's box on a frame, between its sightings. It has none before the first or after the last. */
export function boxOn(sightings: readonly Sighting[], frame: number): Box | undefined {
  const next = sightings.findIndex((each) => each.frame >= frame);
  const [before, after] = [sightings[next - 1], sightings[next]];
  if (after?.frame === frame) return after;
  if (!before || !after) return undefined;
  return lerpBox(before, after, (frame - before.frame) / (after.frame - before.frame));
}

/** A fish as the server sends it: x, y, w and h on each of its frames. */
export function sightingsOf({ frames, boxes }: { frames: number[]; boxes: number[][] }): Sighting[] {
  return frames.map((frame, row) => {
    const [x = 0, y = 0, w = 0, h = 0] = boxes[row] ?? [];
    return { frame, x, y, w, h };
  });
}

export const momentOf = ({ video, start }: { video: { id: number }; start: number }): string =>
  `/videos/${video.id}/?frame=${start}`;
