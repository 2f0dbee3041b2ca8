import fc from "fast-check";
import { expect, test } from "vitest";
import { boxShape, contourShape } from "../geometry";
import * as model from ".";

const at = (x: number) => boxShape({ x, y: 0, w: 10, h: 10 });
const fresh = () => new model.Store({ frameCount: 400 });

/** A fish with a keyframe at each frame: x. */
function swim(store: model.Store, path: Record<number, number>, taxon: number | null = null): string {
  const [[first, x], ...rest] = Object.entries(path) as [[string, number], ...[string, number][]];
  const key = model.newTrack(store, Number(first), at(x), taxon);
  for (const [frame, next] of rest) model.setKeyframe(store, key, Number(frame), at(next));
  return key;
}

/** For each of the first frames, the x of every fish on it. */
const film = (store: model.Store, frames: number) =>
  Array.from({ length: frames }, (_, frame) => store.objectsAt(frame).map(({ box }) => Math.round(box.x)));

test("visible on 0, outside on 1, visible on 6 and outside on 7 is two shapes", () => {
  const store = fresh();
  const key = swim(store, { 0: 1 });
  model.setOutside(store, key, 1, true);
  model.setKeyframe(store, key, 6, at(2));
  model.setOutside(store, key, 7, true);
  expect(film(store, 9)).toEqual([[1], [], [], [], [], [], [2], [], []]);
});

test("marking a fish outside between keyframes does not move it on earlier frames", () => {
  const store = fresh();
  const key = swim(store, { 0: 0, 5: 50 });
  model.setOutside(store, key, 3, true);
  expect(film(store, 6)).toEqual([[0], [10], [20], [], [], [50]]);
  model.setOutside(store, key, 3, false);
  expect(film(store, 6)).toEqual([[0], [10], [20], [30], [40], [50]]);
});

test("a fish is found on every frame of a long span", () => {
  const store = fresh();
  swim(store, { 100: 100, 399: 399 });
  expect(film(store, 400).flat()).toEqual([...Array(400).keys()].slice(100));
});

test("merging fish of different species asks, and takes the answer", () => {
  const store = fresh();
  const [a, b] = [swim(store, { 0: 0 }, 1), swim(store, { 2: 5 }, 2)];
  expect(model.mergeTracks(store, a, b)).toEqual({ species: [1, 2], overlap: null });
  expect(store.tracks()).toHaveLength(2);
  expect(model.mergeTracks(store, a, b, { taxon: 2 })).toBeNull();
  expect(store.tracks()).toMatchObject([{ key: a, taxon: 2 }]);
  expect(film(store, 4)).toEqual([[0], [], [5], []]);
});

test("merging fish that overlap in time asks whose shapes to keep", () => {
  const store = fresh();
  const [a, b] = [swim(store, { 0: 0, 5: 50 }), swim(store, { 2: 200, 3: 300 }, 7)];
  expect(model.mergeTracks(store, a, b)).toEqual({ species: null, overlap: [[2, 4]] });
  model.mergeTracks(store, a, b, { prefer: b });
  expect(film(store, 6)).toEqual([[0], [10], [200], [300], [40], [50]]);
  expect(store.track(a)?.taxon).toBe(7);
});

test("splitting and merging again never moves, adds or drops an object", () => {
  const frame = fc.integer({ min: 0, max: 20 });
  const property = fc.property(fc.array(frame), fc.array(frame), frame, (drawn, hidden, cut) => {
    const store = fresh();
    const key = swim(store, { 0: 0, 21: 9 });
    for (const f of drawn) model.setKeyframe(store, key, f, at(f * f * 1.001));
    for (const f of hidden) model.setOutside(store, key, Math.max(f, 1), true);
    const before = film(store, 23);
    const later = model.splitTrack(store, key, cut + 1);
    expect(film(store, 23)).toEqual(before);
    expect(model.firstFrame(store.track(later) as model.Track)).toBeGreaterThan(cut);
    expect(model.mergeTracks(store, later, key)).toBeNull();
    expect(film(store, 23)).toEqual(before);
  });
  fc.assert(property, { seed: 1 });
});

test("undo walks back through every state, and redo forward again", () => {
  const edits: ((store: model.Store, key: string, frame: number, other: string) => unknown)[] = [
    (store, _, frame) => model.newTrack(store, frame, at(frame)),
    (store, key, frame) => model.setKeyframe(store, key, frame, at(frame * 3)),
    (store, key, frame) => model.removeKeyframe(store, key, frame),
    (store, key, frame) => model.setOutside(store, key, frame, true),
    (store, key, frame) => model.setOccluded(store, key, frame, true),
    (store, key, frame) => model.setCount(store, key, frame, frame),
    (store, key, frame) => model.setSpecies(store, key, frame),
    (store, key, frame) => model.splitTrack(store, key, frame),
    (store, key, _, other) => model.mergeTracks(store, key, other, { taxon: 1, prefer: other }),
    (store, key) => model.deleteTrack(store, key),
    (store, _, frame) => model.setCovered(store, frame, frame + 4, frame % 3 > 0),
    (store, _, frame) => model.setScope(store, { kind: "listed", taxa: [frame], marking: "peaks" }),
  ];
  const step = fc.tuple(fc.constantFrom(...edits), fc.nat(9), fc.nat(9), fc.nat(9));
  const property = fc.property(fc.array(step, { size: "medium" }), (steps) => {
    const store = fresh();
    const snapshot = () => JSON.stringify([store.tracks(), store.coverage, store.scope]);
    const states = [snapshot()];
    store.onEdit(() => states.push(snapshot()));
    for (const [edit, frame, i, j] of steps) {
      const pick = (n: number) => store.tracks()[n % store.tracks().length]?.key ?? "none";
      try {
        edit(store, pick(i), frame, pick(j));
      } catch (error) {
        expect(error).toBeInstanceOf(model.EditError);
      }
    }
    const forward = [...states];
    while (store.undo());
    while (store.redo());
    expect(states).toEqual([...forward, ...forward.toReversed().slice(1), ...forward.slice(1)]);
  });
  fc.assert(property, { seed: 1 });
});

test("one gesture is one step, and a gesture that fails changes nothing", () => {
  const store = fresh();
  store.transact("Follow", () => swim(store, { 0: 0, 2: 20 }));
  expect(() => store.transact("Follow", () => swim(store, { 0: 0, 400: 0 }))).toThrow("no frame 400");
  expect(store.tracks()).toHaveLength(1);
  store.undo();
  expect([store.tracks(), store.undoLabel, store.redoLabel]).toEqual([[], null, "Follow"]);
});

test("undo does not overwrite what another tab did, and still undoes the rest", () => {
  const store = fresh();
  swim(store, { 0: 1 });
  const shared = store.track(swim(store, { 0: 2 })) as model.Track;
  store.receive({ tracks: [{ ...shared, taxon: 5 }], deleted: [], coverage: [], scope: store.scope });
  while (store.undo());
  expect(store.tracks()).toMatchObject([{ key: shared.key, taxon: 5 }]);
});

test("watching marks frames without becoming a step to undo", () => {
  const store = fresh();
  model.setCovered(store, 390, 500, true);
  model.markWatched(store, 0, 3);
  store.undo();
  expect([store.coverage, store.undoLabel]).toEqual([[[0, 3]], null]);
});

test("ranges add and subtract as sets of frames do", () => {
  const ranges = fc.array(fc.tuple(fc.nat(30), fc.nat(30))).map((pairs) => model.union(pairs, []));
  const property = fc.property(ranges, ranges, fc.nat(30), (a, b, frame) => {
    const [inA, inB] = [model.covers(a, frame), model.covers(b, frame)];
    expect(model.covers(model.union(a, b), frame)).toBe(inA || inB);
    expect(model.covers(model.subtract(a, b), frame)).toBe(inA && !inB);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ["a number that is not finite", at(Number.NaN)],
  ["a negative size", boxShape({ x: 0, y: 0, w: -1, h: 1 })],
  ["two vertices", contourShape(Array(2).fill({ x: 0, y: 0 }))],
  ["too many vertices", contourShape(Array(5001).fill({ x: 0, y: 0 }))],
])("a shape with %s is refused", (_, shape) => {
  expect(() => model.newTrack(fresh(), 0, shape)).toThrow(model.EditError);
});

test("someone else's ground truth cannot be edited", () => {
  expect(() => swim(new model.Store({ frameCount: 1, readOnly: true }), { 0: 0 })).toThrow("Fork it");
});

const imageSet = () => Object.assign(fresh(), { framesAreLinked: false });

test("in an image set, a picture is labelled by its first fish, and undo takes both back", () => {
  const store = imageSet();
  const first = model.newTrack(store, 3, at(0));
  model.newTrack(store, 3, at(20));
  store.undo();
  expect(store.coverage).toEqual([[3, 4]]);
  store.undo();
  expect(store.coverage).toEqual([]);
  store.redo();
  expect(() => model.markNoFish(store, 3)).toThrow(model.EditError);
  model.deleteTrack(store, first);
  model.markNoFish(store, 4);
  expect(store.coverage).toEqual([[3, 5]]);
});

test("in an image set, deleting a copied fish labels its picture, so that the deletion is a vote", () => {
  const [source, store] = [imageSet(), imageSet()];
  const key = model.newTrack(source, 3, at(0));
  store.receive({ tracks: [model.requireTrack(source, key)], deleted: [], coverage: [], scope: store.scope });
  model.deleteTrack(store, key);
  expect(store.coverage).toEqual([[3, 4]]);
});

test("in an image set, no edit puts a fish on two pictures", () => {
  const store = imageSet();
  const [one, other] = [swim(store, { 0: 0 }), swim(store, { 2: 20 })];
  expect(() => model.setKeyframe(store, one, 1, at(5))).toThrow("one picture only");
  expect(() => model.mergeTracks(store, one, other)).toThrow("one picture only");
  expect(film(store, 3)).toEqual([[0], [], [20]]);
});

test("the next unlabelled picture is the one that stepping round would meet first", () => {
  const [start, stop] = [2, 10];
  const from = fc.integer({ min: start, max: stop - 1 });
  const property = fc.property(
    fc.array(fc.nat(12), { maxLength: 40 }),
    from,
    fc.constantFrom(1, -1),
    (done, frame, way) => {
      const coverage = model.union(
        done.map((each) => [each, each + 1]),
        [],
      );
      const length = stop - start;
      const round = Array.from(
        { length },
        (_, i) => start + ((frame - start + length + way * (i + 1)) % length),
      );
      expect(model.nextUncovered(coverage, [start, stop], frame, way)).toBe(
        round.find((each) => !done.includes(each)) ?? null,
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
