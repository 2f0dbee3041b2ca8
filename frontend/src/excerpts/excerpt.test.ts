import { expect, it } from "vitest";
import { boxOn, closeUp } from "./excerpt";

const at = (frame: number, x: number, y = 0) => ({ frame, x, y, w: 10, h: 10 });

it.each([
  [1, undefined],
  [2, 0],
  [3, 10],
  [6, 40],
  [7, undefined],
])("on frame %i the fish is at %s", (frame, x) => {
  expect(boxOn([at(2, 0), at(6, 40)], frame)?.x).toBe(x);
});

it.each([
  ["no fish", [], { x: 0, y: 0, w: 400, h: 200 }],
  ["a fish in the middle", [[at(0, 195, 95)]], { x: 120, y: 20, w: 160, h: 160 }],
  ["a fish past the edge", [[at(0, 395, -5)]], { x: 240, y: 0, w: 160, h: 160 }],
  ["two fish far apart", [[at(0, 0)], [at(0, 390)]], { x: 0, y: 0, w: 400, h: 200 }],
])("frames %s", (_, fish, area) => {
  expect(closeUp(fish, 400, 200, 1)).toEqual(area);
});
