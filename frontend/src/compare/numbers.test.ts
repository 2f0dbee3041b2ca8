import { expect, test } from "vitest";
import { numberFish } from "./numbers";

const ann = (number: number | null) => ({ ground_truth: 1, number });
const ben = (number: number) => ({ ground_truth: 2, number });

test.each([
  ["no fish", [], []],
  ["one author's numbers are kept, gaps too", [[ann(7)], [ann(2)]], [7, 2]],
  ["the first author's number wins", [[ben(1)], [ben(2), ann(1)], [ben(5)]], [6, 1, 5]],
  ["a track that became two fish", [[ann(3)], [ann(3)]], [3, 4]],
  ["an expert's own fish, and one with no number", [[], [ann(null)], [ann(1)]], [2, 3, 1]],
])("%s", (_, fish, expected) => {
  expect(numberFish(fish)).toEqual(expected);
});
