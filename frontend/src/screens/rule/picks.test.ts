import { expect, it } from "vitest";
import { Picks, sampleOf } from "./picks";

const at = (start: number, stop: number) =>
  sampleOf({ video: { id: 1 }, playable: true, start, stop, tracks: [] });
const starts = (samples: { start: number }[]) => samples.map((sample) => sample.start);

function withVerdictOnFirst(): Picks {
  const picks = new Picks();
  picks.show("pairs", [at(0, 10), at(20, 30)]);
  picks.verdicts.set(at(0, 10).key, "accepted");
  return picks;
}

it("keeps judged samples when others are drawn", () => {
  expect(starts(withVerdictOnFirst().show("pairs", [at(40, 50)]))).toEqual([0, 40]);
});

it("hides them under another rule, and has them again under their own", () => {
  const picks = withVerdictOnFirst();
  expect(starts(picks.show("groups", [at(40, 50)]))).toEqual([40]);
  expect(starts(picks.show("pairs", []))).toEqual([0]);
});

it("does not offer a judged event again because its ends have moved", () => {
  expect(starts(withVerdictOnFirst().show("pairs", [at(2, 12), at(20, 30)]))).toEqual([0, 20]);
});

it("keeps the order in which samples were found", () => {
  expect(starts(withVerdictOnFirst().show("pairs", [at(20, 30), at(0, 10)]))).toEqual([20, 0]);
});
