import { expect, test } from "vitest";
import cases from "../../../tests/cases/keyframes.json";
import { area, contourFromFlat, hitEdge } from "../geometry";
import { readTrack, type WireKeyframe } from "../sync/wire";
import { frameTotal, objectAt, presence } from ".";

test.each(cases)("$name", ({ keyframes, present, objects }) => {
  const track = readTrack({ key: "a", taxon: null, attributes: {}, lineage: "", conflict_of: "", keyframes });
  expect([...Array(20).keys()].filter((frame) => objectAt(track, frame))).toEqual(present);
  expect(frameTotal(presence(track))).toBe(present.length);
  for (const { box, contour, ...rest } of objects as WireKeyframe[]) {
    const object = objectAt(track, rest.frame);
    expect(object).toMatchObject(rest);
    expect(Object.values(object?.box ?? {})).toEqual(box.map((value) => expect.closeTo(value, 6)));
    if (!contour) {
      expect(object?.contour).toBeNull();
      continue;
    }
    const [shown, expected] = [object?.contour ?? [], contourFromFlat(contour)];
    expect(area(shown)).toBeCloseTo(area(expected), 6);
    for (const point of shown) expect(hitEdge(expected, point, 1e-6)).not.toBeNull();
  }
});
