import { expect, test } from "vitest";
import { boxShape } from "../geometry";
import { newTrack, replaceTracks, requireTrack, Store, setAttribute, setKeyframe } from "../model";
import { attributeValue, captionWords, filtersOf, parseValue, trackPassesFilter } from "./attributes";
import { fakeAttribute, STAGE } from "./fakes";

const BOX = boxShape({ x: 0, y: 0, w: 10, h: 10 });
const ACTIVITY = fakeAttribute("activity", "text", { applies_to: "object" });
const LENGTH = fakeAttribute("length", "number");
const TAGGED = fakeAttribute("tagged", "yes_no");

/** A fish with keyframes on 0, 2 and 4. */
function scene() {
  const store = new Store({ frameCount: 10 });
  const key = newTrack(store, 0, BOX);
  for (const frame of [2, 4]) setKeyframe(store, key, frame, BOX);
  const film = (attribute: typeof STAGE) =>
    [0, 1, 2, 3, 4].flatMap((frame) => store.objectsAt(frame).map((fish) => attributeValue(attribute, fish)));
  return { store, key, film };
}

test("a frame's value holds until the next keyframe, and leaves other attributes alone", () => {
  const { store, key, film } = scene();
  setAttribute(store, key, 0, { ...LENGTH, applies_to: "object" }, 0);
  setAttribute(store, key, 1, ACTIVITY, "feeding");
  expect(film(ACTIVITY)).toEqual([null, "feeding", null, null, null]);
  expect(film(LENGTH)).toEqual([0, 0, null, null, null]);
});

test("a track's value replaces those that a file gave its frames, in one step that is not repeated", () => {
  const { store, key, film } = scene();
  setAttribute(store, key, 2, { ...STAGE, applies_to: "object" }, "J");
  for (const _ of [1, 2]) setAttribute(store, key, 9, STAGE, "AD");
  expect(film(STAGE)).toEqual(Array(5).fill("AD"));
  store.undo();
  expect(film(STAGE)).toEqual([null, null, "J", "J", null]);
});

test("a frame's value can be taken away even if a file put it on the track", () => {
  const { store, key, film } = scene();
  replaceTracks(store, "Import", { [key]: { ...requireTrack(store, key), attributes: { activity: "x" } } });
  setAttribute(store, key, 2, ACTIVITY, null);
  expect(film(ACTIVITY)).toEqual(["x", "x", null, null, "x"]);
});

test("what the server would refuse is refused at once", () => {
  const { store, key } = scene();
  expect(() => setAttribute(store, key, 0, ACTIVITY, "x".repeat(2000))).toThrow("more text");
  expect(() => setAttribute(store, key, 9, ACTIVITY, "x")).toThrow("not in view");
  expect(store.undoLabel).toBe("Set keyframe");
});

test("filters choose by label, and by whether there is a value on any frame", () => {
  const { store, key } = scene();
  setAttribute(store, key, 2, { ...STAGE, applies_to: "object" }, "J");
  const passed = filtersOf(STAGE).filter((filter) => trackPassesFilter(filter, requireTrack(store, key)));
  expect(passed.map(({ label }) => label.replace("Life stage: ", ""))).toEqual([
    "juvenile",
    "any value",
    "no value",
  ]);
});

test.each([
  [{ stage: "AD", length: 0, tagged: true, activity: "long" }, ["adult", "length 0", "tagged"]],
  [{ stage: "removed", tagged: false }, ["removed"]],
])("%o is labelled %o", (attributes, words) => {
  const defined = [STAGE, LENGTH, TAGGED, ACTIVITY, fakeAttribute("constructor", "number")];
  expect(captionWords(defined, { track: { attributes } })).toEqual(words);
});

test.each([
  [" 12,5 ", 12.5],
  ["1,200", undefined],
  ["12 cm", undefined],
  [" ", null],
])("%o typed as a number is %o", (typed, value) => expect(parseValue(LENGTH, typed)).toBe(value));
