import { expect, it } from "vitest";
import { boxShape, contourFromFlat, contourShape, flatten, type Shape } from "../geometry";
import { EditError, newTrack, Store } from "../model";
import { SelectTool } from ".";
import { click, drag, type Place, pointer } from "./gestures";

const BOX = boxShape({ x: 10, y: 10, w: 60, h: 40 });
const SQUARE = contourShape(contourFromFlat([10, 10, 70, 10, 70, 70, 10, 70]));

function stage(shape: Shape) {
  const store = new Store({ frameCount: 50 });
  const key = newTrack(store, 0, shape);
  const scene = {
    store,
    frame: 0,
    selected: key as string | null,
    select(chosen: string | null) {
      scene.selected = chosen;
    },
  };
  const at = (frame: number) => store.objectsAt(frame)[0];
  return { store, key, scene, at, tool: new SelectTool(scene), outline: () => flatten(at(0)?.contour ?? []) };
}

it.each<[string, Place, Place, number[]]>([
  ["the body moves it", [40, 30], [45, 40], [15, 20, 60, 40]],
  ["a corner resizes it", [70, 50], [80, 70], [10, 10, 70, 60]],
  ["a side moves only that side", [10, 30], [0, 90], [0, 10, 70, 40]],
  ["a side past the other turns it round", [70, 30], [0, 30], [0, 10, 10, 40]],
])("dragging %s", (_, from, to, [x, y, w, h]) => {
  const { tool, at } = stage(BOX);
  drag(tool, from, to);
  expect(at(0)?.box).toEqual({ x, y, w, h });
});

it.each<[string, Place[], number[]]>([
  [
    "moves a vertex",
    [
      [70, 70],
      [90, 80],
    ],
    [10, 10, 70, 10, 90, 80, 10, 70],
  ],
  [
    "pulls a vertex from an edge",
    [
      [40, 10],
      [40, 0],
    ],
    [10, 10, 40, 0, 70, 10, 70, 70, 10, 70],
  ],
  ["adds a vertex with a click", [[40, 10]], [10, 10, 40, 10, 70, 10, 70, 70, 10, 70]],
  [
    "stretches a contour",
    [
      [75, 75],
      [135, 75],
    ],
    [10, 10, 130, 10, 130, 70, 10, 70],
  ],
])("%s", (_, path, expected) => {
  const { tool, outline } = stage(SQUARE);
  drag(tool, ...path);
  expect(outline()).toEqual(expected);
});

it("deletes vertices down to three", () => {
  const { tool, outline } = stage(SQUARE);
  tool.down({ ...pointer([70, 70]), alt: true });
  expect(outline()).toEqual([10, 10, 70, 10, 10, 70]);
  expect(() => tool.down({ ...pointer([10, 10]), alt: true })).toThrow(EditError);
});

it("makes one undo step of a long drag", () => {
  const { tool, store, at } = stage(BOX);
  drag(tool, [40, 30], [50, 30], [60, 30], [70, 30]);
  store.undo();
  expect([at(0)?.box, store.undoLabel]).toEqual([BOX.box, "New fish"]);
});

it.each(["Escape", "another frame"])("drops a drag on %s", (interruption) => {
  const { tool, store, scene } = stage(BOX);
  tool.down(pointer([40, 30]));
  tool.move(pointer([60, 30]));
  if (interruption === "Escape") tool.cancel();
  else scene.frame = 1;
  tool.up(pointer([60, 30]));
  expect([store.undoLabel, tool.preview]).toEqual(["New fish", null]);
});

it("follows a fish beyond its last keyframe by its ghost", () => {
  const { tool, scene, at } = stage(BOX);
  scene.frame = 10;
  click(tool, [40, 30]);
  expect(at(10)).toBeUndefined();
  drag(tool, [40, 30], [140, 30]);
  expect([at(5)?.box.x, at(10)?.box.x]).toEqual([60, 110]);
});

it("picks a small fish inside the selected one with a click, and declines open water", () => {
  const { tool, store, scene } = stage(BOX);
  const small = newTrack(store, 0, boxShape({ x: 35, y: 25, w: 10, h: 10 }));
  click(tool, [40, 30]);
  expect(scene.selected).toBe(small);
  expect(tool.down(pointer([200, 200]))).toBe(false);
});

it("can move a fish that is smaller than the reach of its handles", () => {
  const { tool, at } = stage(boxShape({ x: 10, y: 10, w: 6, h: 6 }));
  drag(tool, [13, 13], [33, 13]);
  expect(at(0)?.box).toEqual({ x: 30, y: 10, w: 6, h: 6 });
});
