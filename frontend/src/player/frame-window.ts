import { clamp } from "./video";

/** The stretch of a video that a timeline shows: half-open, in frames, and not always whole ones. */
export interface FrameWindow {
  start: number;
  stop: number;
}

const FEWEST_FRAMES = 20;

function placed(start: number, length: number, frameCount: number): FrameWindow {
  const first = clamp(start, 0, frameCount - length);
  return { start: first, stop: first + length };
}

/** A stretch with a little of the video on either side, so that its ends can be seen. */
export function withMargins({ start, stop }: FrameWindow, frameCount: number): FrameWindow {
  const margin = (stop - start) / 12;
  return { start: Math.max(0, start - margin), stop: Math.min(frameCount, stop + margin) };
}

export function panWindow({ start, stop }: FrameWindow, frames: number, frameCount: number): FrameWindow {
  return placed(start + frames, stop - start, frameCount);
}

/** Magnify by `factor`, keeping the frame `at` where it is. */
export function zoomWindow(shown: FrameWindow, factor: number, at: number, frameCount: number): FrameWindow {
  const before = shown.stop - shown.start;
  const length = clamp(before / factor, Math.min(FEWEST_FRAMES, frameCount), frameCount);
  return placed(at - ((at - shown.start) * length) / before, length, frameCount);
}

/** The same window if it holds the frame; else turn the page, leaving room in the direction of travel. */
export function revealFrame(shown: FrameWindow, frame: number, frameCount: number): FrameWindow {
  if (frame + 1 > shown.start && frame < shown.stop) return shown;
  const length = shown.stop - shown.start;
  return placed(frame - length * (frame < shown.start ? 0.9 : 0.1), length, frameCount);
}

/** Round frame numbers to label, at most `most` of them. */
export function ticks({ start, stop }: FrameWindow, most: number): number[] {
  const least = Math.max(1, (stop - start) / Math.max(1, most));
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.ceil(stop / step) - first }, (_, i) => (first + i) * step);
}
