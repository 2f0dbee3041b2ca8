import fc from "fast-check";
import { expect, it } from "vitest";
import { screenPoint } from "../geometry";
import { frameSecondsAway } from "./axis";
import { revealFrame, ticks, zoomWindow } from "./frame-window";
import { formatTime, frameAt, seekTime } from "./video";
import { Viewport } from "./viewport";

it("finds a frame from its middle, and from its start rounded to a microsecond", () => {
  const rates = fc.constantFrom(5, 25, 30000 / 1001, 60000 / 1001, 240);
  const property = fc.property(fc.nat(2_000_000), rates, (frame, rate) => {
    expect(frameAt(seekTime(frame, rate), rate)).toBe(frame);
    expect(frameAt(Math.floor((frame / rate) * 1e6) / 1e6, rate)).toBe(frame);
  });
  fc.assert(property, { seed: 1 });
});

it.each([
  [0, "0:00.000"],
  [61.0335, "1:01.034"],
  [754, "12:34.000"],
  [3600, "1:00:00.000"],
])("writes %f seconds as %s", (seconds, text) => expect(formatTime(seconds)).toBe(text));

// Ten frames at 10 a second, then ten at one every 5 seconds.
const TIMES = Array.from({ length: 20 }, (_, frame) => (frame < 10 ? frame / 10 : 1 + 5 * (frame - 10)));

it.each([
  [0, 1, 10],
  [10, -1, 0],
  [3, 10, 12],
  [12, 1, 13],
  [12, -1, 11],
  [3, -60, 0],
  [3, 60, 19],
  [19, 1, 19],
  [0, -1, 0],
])("steps from frame %i by %i seconds to frame %i", (target, seconds, frame) => {
  const axis = { bounds: { start: 0, stop: 20 }, target, timeOf: (at: number) => TIMES[at] as number };
  expect(frameSecondsAway(axis, seconds)).toBe(frame);
});

it("zooms the picture about the cursor", () => {
  const viewport = new Viewport({ width: 1440, height: 1080, pixelAspect: 4 / 3 });
  viewport.resize(960, 600);
  const cursor = screenPoint(200, 450);
  const under = viewport.toImage(cursor);
  viewport.zoomBy(3, cursor);
  expect(viewport.toScreen(under).x).toBeCloseTo(200);
  expect(viewport.toScreen(under).y).toBeCloseTo(450);
  expect(viewport.scaleX / viewport.scaleY).toBeCloseTo(4 / 3);
});

it("keeps the timeline within the video and on the frame shown", () => {
  const zoomed = zoomWindow({ start: 0, stop: 1000 }, 10, 500, 1000);
  expect(zoomed).toEqual({ start: 450, stop: 550 });
  expect(revealFrame(zoomed, 460, 1000)).toBe(zoomed);
  expect(revealFrame(zoomed, 999, 1000)).toEqual({ start: 900, stop: 1000 });
  expect(zoomWindow(zoomed, 0.001, 500, 1000)).toEqual({ start: 0, stop: 1000 });
  expect(ticks(zoomed, 6)).toEqual([460, 480, 500, 520, 540]);
});
