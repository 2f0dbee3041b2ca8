import { expect, test } from "vitest";
import cases from "../../../tests/cases/maxn.json";
import { readTrack } from "../sync/wire";
import { findPeaks } from "./maxn";

test.each(cases)("$name", ({ tracks, window: [start = 0, stop = 100] = [], peaks: expected }) => {
  const read = tracks.map(({ taxon, keyframes }) => ({
    ...readTrack({
      key: "a",
      taxon: null,
      attributes: {},
      lineage: "",
      conflict_of: "",
      keyframes: keyframes.map((keyframe) => ({ ...keyframe, box: [0, 0, 1, 1] })),
    }),
    taxon,
  }));
  expect(findPeaks(read, [start, stop])).toEqual(expected);
});
