import { describe, expect, test } from "vitest";
import { boxShape, dotShape, type Shape } from "../geometry";
import {
  acceptProposal,
  correctionIn,
  doubtfulStarts,
  EditError,
  fishMet,
  joinProposal,
  type Keyframe,
  nearestOwnKeyframe,
  newTrack,
  Origin,
  ProposalSet,
  planPropagation,
  planRefits,
  presence,
  proposalOf,
  randomKey,
  rejectProposal,
  requireTrack,
  Store,
  setKeyframe,
  setOccluded,
  setOutside,
  setSpecies,
  stateAt,
  type Track,
  type TrackerLeg,
  type UndoStep,
  withSighting,
} from ".";

const at = (x: number) => boxShape({ x, y: 0, w: 10, h: 10 });
const frames = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const xs = (track: Track | null) => track?.keyframes.map(({ box }) => box.x);

function proposal(first: number, last: number, x = 0) {
  const keyframes = frames(first, last).map(
    (frame): Keyframe => ({
      ...{ ...at(x), frame, outside: false, occluded: false, count: 1, attributes: null },
      ...{ origin: Origin.machine, certainty: 0.8 },
    }),
  );
  return proposalOf({
    key: randomKey(),
    taxon: null,
    attributes: {},
    lineage: `${first} ${x}`,
    conflictOf: "",
    keyframes,
  });
}

/** A store with one accepted fish, at x = 0 on frames 0 to 6. */
function accepted() {
  const store = new Store({ frameCount: 100 });
  const key = acceptProposal(store, proposal(0, 6), null);
  const correct = (frame: number, x: number) => {
    setKeyframe(store, key, frame, at(x));
    return { step: store.lastStep as UndoStep, legs: planRefits(requireTrack(store, key), frame) };
  };
  const answer = (step: UndoStep, leg: TrackerLeg | undefined, x: number, doubtful = false) => {
    for (const frame of frames(0, 9))
      store.amend(step, key, (track) =>
        withSighting(leg as TrackerLeg, track, { ...at(x), frame, certainty: 0.9, doubtful }),
      );
  };
  return { store, key, correct, answer, track: () => requireTrack(store, key) };
}

describe("refitting", () => {
  test("it runs between a person's keyframes, and follows on where there is no later one", () => {
    const { correct } = accepted();
    const ends = (legs: TrackerLeg[]) => legs.map(({ from, until, to }) => [from.frame, until, to?.frame]);
    expect(ends(correct(1, 5).legs)).toEqual([[1, 6, undefined]]);
    expect(ends(correct(6, 5).legs)).toEqual([[1, 5, 6]]);
    expect(ends(correct(3, 5).legs)).toEqual([
      [1, 2, 3],
      [3, 5, 6],
    ]);
  });

  test("a correction and its late refit are one step, whatever was done in between", () => {
    const { store, key, correct, answer, track } = accepted();
    const { step, legs } = correct(2, 5);
    setSpecies(store, key, 7);
    answer(step, legs[0], 6);
    const refitted = [0, 0, 5, 6, 6, 6, 6];
    expect([track().taxon, xs(track())]).toEqual([7, refitted]);
    store.undo();
    expect([track().taxon, xs(track())]).toEqual([null, refitted]);
    store.undo();
    expect(xs(track())).toEqual([0, 0, 0, 0, 0, 0, 0]);
    store.redo();
    store.redo();
    expect([track().taxon, xs(track())]).toEqual([7, refitted]);
  });

  test("it stops at a keyframe made meanwhile, and does nothing once undone or corrected again", () => {
    const { store, correct, answer, track } = accepted();
    const first = correct(1, 5);
    correct(4, 9);
    answer(first.step, first.legs[0], 6);
    expect(xs(track())).toEqual([0, 5, 6, 6, 9, 0, 0]);
    const undone = correct(4, 1);
    store.undo();
    answer(undone.step, undone.legs[1], 2);
    const overtaken = correct(4, 3);
    correct(4, 4);
    answer(overtaken.step, overtaken.legs[1], 2);
    expect(xs(track())).toEqual([0, 5, 6, 6, 4, 0, 0]);
  });

  test("only a changed shape is a correction", () => {
    const { store, key, correct } = accepted();
    expect(correctionIn(correct(2, 5).step)).toEqual({ key, frame: 2 });
    for (const edit of [
      () => setKeyframe(store, key, 3),
      () => setOccluded(store, key, 2, true),
      () => setOutside(store, key, 5, true),
    ]) {
      edit();
      expect(correctionIn(store.lastStep as UndoStep)).toBeNull();
    }
  });

  test("a stretch of doubtful frames is one stop", () => {
    const { correct, answer, track } = accepted();
    const { step, legs } = correct(2, 5);
    answer(step, legs[0], 6, true);
    expect(doubtfulStarts(track())).toEqual([3]);
  });
});

describe("the machine's frames", () => {
  test("propagation and E/R pass over them to a person's keyframe", () => {
    const { correct, track } = accepted();
    correct(5, 1);
    expect([planPropagation(track(), 1, 1, 100).until, planPropagation(track(), 5, 1, 100).until]).toEqual([
      4, 99,
    ]);
    expect([nearestOwnKeyframe(track(), 1, 1)?.frame, nearestOwnKeyframe(track(), 4, -1)?.frame]).toEqual([
      5, 0,
    ]);
    expect(() => planPropagation(track(), 4, 1, 100)).toThrow(EditError);
    expect(() => planPropagation(track(), 50, 1, 100)).toThrow(EditError);
  });

  test("propagation stops where another track of the fish begins, but not at one that it crosses", () => {
    const { store, track } = accepted();
    const later = newTrack(store, 20, at(50));
    setKeyframe(store, later, 30, at(50));
    const met = (from: number, frame: number, x: number) => {
      const leg = { ...planPropagation(track(), 0, 1, 100), from: { ...at(x), frame: from } as Keyframe };
      return fishMet(store, leg, { ...at(x), frame, certainty: 1, doubtful: false })?.key;
    };
    const passed = [met(0, 20, 58), met(0, 25, 50), met(19, 20, 50)];
    expect([met(0, 20, 51), passed.filter(Boolean)]).toEqual([later, []]);
  });

  test("outside and occluded hold across them", () => {
    const { store, key, track } = accepted();
    setOccluded(store, key, 1, true);
    setOutside(store, key, 4, true);
    expect(frames(0, 6).map((frame) => stateAt(track(), frame)?.occluded)).toEqual([
      false,
      true,
      true,
      true,
      undefined,
      undefined,
      undefined,
    ]);
  });
});

describe("proposals", () => {
  test("those accepted, rejected or covered are not offered, until that is undone", () => {
    const store = new Store({ frameCount: 100 });
    const all = [proposal(0, 9), proposal(0, 9, 50), proposal(20, 29), proposal(28, 60)] as const;
    const set = new ProposalSet(all);
    expect(store.track(acceptProposal(store, all[0], 3))).toMatchObject({
      lineage: all[0].lineage,
      taxon: 3,
    });
    rejectProposal(store, all[1]);
    setKeyframe(store, newTrack(store, 20, at(1)), 30, at(1));
    expect(set.undecided(store)).toEqual([all[3]]);
    while (store.undo());
    expect(set.undecided(store)).toEqual(all);
  });

  test.each<[string, Shape, number | null]>([
    ["a loose box", at(3), 0],
    ["a dot", dotShape({ x: 2, y: 2 }), 0],
    ["a box that fits the neighbour better", at(5), 1],
    ["a box beside both", at(16), null],
  ])("%s on one frame belongs to the proposal that fits it, if any", (_, shape, expected) => {
    const store = new Store({ frameCount: 100 });
    const all = [proposal(0, 20), proposal(0, 20, 7)];
    const set = new ProposalSet(all);
    newTrack(store, 10, shape);
    const matched = all.flatMap((each, index) => (set.fishUnder(store, each).length ? index : []));
    expect(matched).toEqual(expected === null ? [] : [expected]);
  });

  test("a fish that only crosses a proposal is another fish", () => {
    const store = new Store({ frameCount: 100 });
    const crossed = proposal(0, 20, 50);
    setKeyframe(store, newTrack(store, 0, at(0)), 20, at(100));
    expect(new ProposalSet([crossed]).fishUnder(store, crossed)).toEqual([]);
  });

  test("a fish that was dotted on two frames is there once on every frame after its proposal joins", () => {
    const store = new Store({ frameCount: 100 });
    const one = proposal(0, 20);
    const set = new ProposalSet([one]);
    const key = newTrack(store, 5, dotShape({ x: 5, y: 5 }), 7);
    newTrack(store, 12, dotShape({ x: 6, y: 5 }));
    joinProposal(store, one, key, set.fishUnder(store, one));
    expect(frames(0, 20).map((frame) => store.objectsAt(frame).length)).toEqual(frames(0, 20).map(() => 1));
    expect(store.objectsAt(5)).toMatchObject([{ ...at(0), track: { key, taxon: 7 } }]);
    expect(set.undecided(store)).toEqual([]);
  });

  test.each([
    [4, [[0, 13]]],
    [12, [[0, 21]]],
    [
      60,
      [
        [0, 7],
        [60, 69],
      ],
    ],
  ])("a piece from frame %i joins a fish in one step", (first, expected) => {
    const { store, key, track } = accepted();
    joinProposal(store, proposal(first, first + 8, 30), key);
    expect([presence(track()), stateAt(track(), 6)?.box.x, store.tracks().length]).toEqual([expected, 0, 1]);
    store.undo();
    expect([presence(track()), store.rejected.size]).toEqual([[[0, 7]], 0]);
  });
});
