import { expect, test } from "vitest";
import { boxShape, contourShape, dotShape, type Shape } from "../geometry";
import {
  boxPrompt,
  clickPrompt,
  deleteTrack,
  firstMark,
  newTrack,
  type OutlinedFish,
  OutlineQueue,
  type Prompt,
  requireTrack,
  Store,
  setCount,
  setKeyframe,
  setSpecies,
} from ".";

const at = (x: number, y = 10) => ({ x, y });
const box = (x: number) => ({ x: x - 10, y: 5, w: 20, h: 10 });
/** A diamond, 20 wide, round a point. */
const fishAt = (x: number) => contourShape([at(x - 10), at(x, 5), at(x + 10), at(x, 15)]);
const turn = () => new Promise((resolve) => setTimeout(resolve));

function setUp() {
  const store = new Store({ frameCount: 100 });
  const asked: { prompt: Prompt; resolve: (shape: Shape | null | Promise<never>) => void }[] = [];
  const results: string[] = [];
  const queue = new OutlineQueue(store, {
    ask: (_, prompt) => new Promise((resolve) => asked.push({ prompt, resolve })),
    report: (_, { kind }) => results.push(kind),
  });
  const mark = (prompt: Prompt, frame = 0) => {
    const key = newTrack(store, frame, firstMark(prompt, frame, null));
    queue.outline(key, frame, prompt);
    return key;
  };
  const click = (x: number, frame = 0) => mark(clickPrompt(at(x)), frame);
  const answer = async (shape: Shape | null | Error) => {
    await turn();
    asked.at(-1)?.resolve(shape instanceof Error ? Promise.reject(shape) : shape);
    await turn();
  };
  /** Each mark on a frame, as its left edge and width. */
  const marks = (frame = 0) => store.objectsAt(frame).map(({ box }) => `${box.x}+${box.w}`);
  return { store, queue, asked, results, mark, click, answer, marks };
}

test("six quick clicks on neighbours are six fish at once, each asked for alone and undone alone", async () => {
  const { store, asked, click, answer, marks } = setUp();
  const places = [20, 32, 44, 56, 68, 80];
  for (const x of places) click(x);
  expect(marks()).toEqual(places.map((x) => `${x}+0`));
  for (const x of places) await answer(fishAt(x));
  expect(asked.map(({ prompt }) => prompt)).toEqual(places.map((x) => clickPrompt(at(x))));
  expect(marks()).toEqual(places.map((x) => `${x - 10}+20`));
  store.undo();
  expect(marks().length).toBe(5);
  store.redo();
  expect(marks().at(-1)).toBe("70+20");
});

test("two clicks stay two fish when the outliner takes them for one", async () => {
  const { results, click, answer, marks } = setUp();
  for (const x of [17, 23]) click(x);
  await answer(fishAt(20));
  await answer(fishAt(20));
  expect([marks().length, results]).toEqual([2, ["outlined", "coincides"]]);
});

test("an outline lands on its own fish and frame, and keeps what was said of the fish meanwhile", async () => {
  const { store, click, answer, marks } = setUp();
  const key = click(20, 3);
  setSpecies(store, key, 7);
  setCount(store, key, 3, 2);
  newTrack(store, 4, boxShape(box(20)));
  await answer(fishAt(21));
  expect([marks(3), marks(4)]).toEqual([["11+20"], ["10+20"]]);
  expect(store.objectsAt(3)).toMatchObject([{ count: 2, track: { taxon: 7 } }]);
  for (let step = 0; step < 3; step++) store.undo();
  expect(marks(3)).toEqual(["11+20"]);
});

test.each<[string, (store: Store, key: string) => unknown, string[]]>([
  ["undone", (store) => store.undo(), []],
  ["deleted", deleteTrack, []],
  ["redrawn", (store, key) => setKeyframe(store, key, 0, boxShape(box(60))), ["50+20"]],
])("a fish that was %s meanwhile is left alone", async (_, edit, expected) => {
  const { store, click, answer, marks } = setUp();
  const key = click(20);
  await turn();
  edit(store, key);
  await answer(fishAt(20));
  expect(marks()).toEqual(expected);
});

test("with no outline the click stays as a dot, and the next click is still answered", async () => {
  const { queue, results, click, answer, marks } = setUp();
  for (const x of [20, 50, 80]) click(x);
  for (const shape of [new TypeError("offline"), null, fishAt(80)]) await answer(shape);
  expect(marks()).toEqual(["20+0", "50+0", "70+20"]);
  expect([results, queue.waiting]).toEqual([["failed", "not found", "outlined"], false]);
});

test.each([
  ["box", boxShape(box(21))],
  ["dot", dotShape(at(22))],
])("a click on a fish that has a %s outlines that fish, unless undone", async (_, shape) => {
  const { store, click, answer, marks } = setUp();
  const key = newTrack(store, 0, shape, 7);
  click(17);
  await answer(fishAt(20));
  expect([marks(), requireTrack(store, key).taxon]).toEqual([["10+20"], 7]);
  store.undo();
  expect(marks().length).toBe(2);
});

test("a part is added outside the outline and removed inside it, judged once the outline is there", async () => {
  const { store, queue, asked, click, answer } = setUp();
  const fish = queue.find(click(20), 0) as OutlinedFish;
  queue.reshape(fish, at(35), true);
  queue.reshape(fish, at(15), true);
  for (let request = 0; request < 3; request++) await answer(fishAt(20));
  expect(asked[2]?.prompt).toEqual({ include: [at(20), at(35)], exclude: [at(15)], box: null });
  store.undo();
  expect(store.tracks()).toEqual([]);
});

test("a box is a second try at the fish that it is round, and at no neighbour", () => {
  const { queue, mark, click } = setUp();
  const keys = [click(20), click(29), mark(boxPrompt(box(100)))];
  const retried = [21, 28, 38, 103, 110].map((x) => queue.retriedBy(0, box(x))?.key);
  expect(retried).toEqual([keys[0], keys[1], undefined, keys[2], undefined]);
});

test("a fish that has a size keeps it until its outline comes", () => {
  const { store } = setUp();
  const track = requireTrack(store, newTrack(store, 0, fishAt(20)));
  expect(firstMark(clickPrompt(at(50)), 10, track)).toEqual(boxShape(box(50)));
});
