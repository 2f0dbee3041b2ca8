import fc from "fast-check";
import { expect, test } from "vitest";
import recorded from "../../../tests/cases/contours.json";
import {
  area,
  boxShape,
  contourFromFlat,
  contourShape,
  flatten,
  hitEdge,
  hitShape,
  hitVertex,
  imagePoint,
  simplify,
  tween,
} from ".";

const square = contourFromFlat([0, 0, 10, 0, 10, 10, 0, 10]);

test.each(recorded)("irregular contours interpolate as on the server (%#)", ({ a, b, fraction, between }) => {
  const { contour } = tween(contourShape(contourFromFlat(a)), contourShape(contourFromFlat(b)))(fraction);
  expect(flatten(contour ?? [])).toEqual(between.map((value) => expect.closeTo(value, 3)));
});

test("simplifying drops the points along an edge and keeps the corners", () => {
  expect(simplify(contourFromFlat([0, 0, 5, 0.1, 10, 0, 10, 5, 10, 10, 0, 10, 0, 4]), 0.5)).toEqual(square);
});

test("a simplified contour is still a contour, and passes near every original point", () => {
  const radii = fc.array(fc.integer({ min: 5, max: 50 }), { minLength: 3, maxLength: 60 });
  const property = fc.property(radii, fc.integer({ min: 1, max: 100 }), (lengths, tolerance) => {
    const turn = (2 * Math.PI) / lengths.length;
    const contour = lengths.map((r, i) => imagePoint(r * Math.cos(i * turn), r * Math.sin(i * turn)));
    const simple = simplify(contour, tolerance);
    expect(area(simple)).toBeGreaterThan(0);
    for (const point of contour) expect(hitEdge(simple, point, tolerance + 1e-6)).not.toBeNull();
  });
  fc.assert(property, { seed: 1 });
});

test("the nearest vertex or edge within reach is hit", () => {
  expect(hitVertex(square, imagePoint(9, 1), 20)).toBe(1);
  expect(hitVertex(square, imagePoint(5, 5), 2)).toBeNull();
  expect(hitEdge(square, imagePoint(-1, 5), 2)).toEqual({ index: 3, point: { x: 0, y: 5 } });
});

test("the smallest shape under the pointer is hit, by its contour and not its box", () => {
  const shoal = boxShape({ x: 0, y: 0, w: 50, h: 50 });
  const fish = contourShape(contourFromFlat([0, 0, 10, 0, 0, 10]));
  expect(hitShape([shoal, fish], imagePoint(2, 2), 1)).toBe(fish);
  expect(hitShape([shoal, fish], imagePoint(9, 9), 1)).toBe(shoal);
  expect(hitShape([shoal, fish], imagePoint(60, 9), 1)).toBeNull();
});
