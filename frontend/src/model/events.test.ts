import { expect, test } from "vitest";
import cases from "../../../tests/cases/same_fish.json";
import { readBox, readTrack } from "../sync/wire";
import { boxOverlap, findFish } from "./events";
import { Store } from "./store";

test.each(cases.overlaps)("overlap: $name", ({ a, b, overlap }) => {
  expect(boxOverlap(readBox(a), readBox(b))).toBeCloseTo(overlap, 4);
  expect(boxOverlap(readBox(b), readBox(a))).toBeCloseTo(overlap, 4);
});

const sightings = ({ frames, boxes }: { frames: number[]; boxes: number[][] }) =>
  frames.map((frame, i) => ({ frame, box: boxes[i] as number[] }));

test.each(cases.anchors)("anchor: $name", ({ anchor, tracks, found }) => {
  const store = new Store({ frameCount: 1000 });
  const plain = { taxon: null, attributes: {}, lineage: "", conflict_of: "" };
  store.commit("Draw", {
    tracks: tracks.map((track, i) => {
      const key = String(i);
      return { key, before: null, after: readTrack({ ...plain, key, keyframes: sightings(track) }) };
    }),
  });
  const fish = findFish(
    store,
    sightings(anchor).map(({ frame, box }) => ({ frame, box: readBox(box) })),
  );
  expect(fish.map(({ key }) => Number(key)).sort()).toEqual(found);
});
