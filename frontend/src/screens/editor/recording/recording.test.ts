import { expect, it } from "vitest";
import { newTrack, Store } from "../../../model";
import { JointHistory } from "./history";
import { roundStep, timeMarks } from "./minutes";

const SHAPE = { box: { x: 1, y: 1, w: 5, h: 5 }, contour: null };

function twoChapters() {
  const stores = [new Store({ frameCount: 10 }), new Store({ frameCount: 10 })] as const;
  const history = new JointHistory();
  for (const store of stores) history.watch(store);
  const fishAfter = (act: () => unknown) => {
    act();
    return stores.map((store) => store.tracks().length).join();
  };
  const draw = (chapter: 0 | 1) => newTrack(stores[chapter], 0, SHAPE, null);
  return {
    history,
    draw,
    undo: () => fishAfter(() => history.undo()),
    redo: () => fishAfter(() => history.redo()),
  };
}

it("undoes and redoes across chapters in the order in which the steps were made", () => {
  const { draw, undo, redo } = twoChapters();
  for (const chapter of [0, 1, 0] as const) draw(chapter);
  expect([undo(), undo(), redo(), undo(), undo(), undo()]).toEqual([
    "1,1",
    "1,0",
    "1,1",
    "1,0",
    "0,0",
    "0,0",
  ]);
  expect([redo(), redo(), redo(), redo()]).toEqual(["1,0", "1,1", "2,1", "2,1"]);
});

it("has nothing to redo after a new step in another chapter", () => {
  const { history, draw, undo } = twoChapters();
  draw(0);
  undo();
  draw(1);
  expect(history.toRedo).toBeNull();
});

it.each([
  [0, 1062, 200, ["0 min", "5 min", "10 min", "15 min"]],
  [3599, 4300, 500, ["60 min", "70 min"]],
  [58, 71, 4, ["1:00", "1:05", "1:10"]],
  [59.7, 60.3, 0.15, ["0:59.8", "1:00.0", "1:00.2"]],
  [5, 5, 1, []],
])("rules %f to %f seconds, with marks at least %f apart", (start, stop, least, labels) =>
  expect(timeMarks(start, stop, roundStep(least)).map(([, label]) => label)).toEqual(labels),
);
