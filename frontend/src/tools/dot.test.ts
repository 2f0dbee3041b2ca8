import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { boxShape, dotShape } from "../geometry";
import { newTrack, Store, setKeyframe } from "../model";
import { DotTool } from "./dot";
import { click, drag, pointer } from "./gestures";

function setUp() {
  const store = new Store({ frameCount: 100 });
  const scene = {
    store,
    frame: 5,
    selected: null as string | null,
    select(key: string | null) {
      scene.selected = key;
    },
  };
  const tool = new DotTool(
    scene,
    (shape) => newTrack(store, scene.frame, shape),
    () => ({ x: 0, y: 0, w: 200, h: 100 }),
  );
  const places = () => store.objectsAt(scene.frame).map(({ box }) => [box.x, box.y, box.w, box.h]);
  return { store, scene, tool, places };
}

describe("the dot tool", () => {
  beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
  afterEach(() => void vi.useRealTimers());

  it("makes a fish of each press, where the button went down, and each is a step to undo", () => {
    const { store, tool, places } = setUp();
    click(tool, [10, 10], [13, 10]);
    drag(tool, [50, 50], [70, 60]);
    expect(places()).toEqual([
      [10, 10, 0, 0],
      [13, 10, 0, 0],
      [50, 50, 0, 0],
    ]);
    store.undo();
    expect(places()).toHaveLength(2);
  });

  it("takes a double click for one fish, and a later click on it for picking it", () => {
    const { scene, tool, places } = setUp();
    click(tool, [10, 10], [11, 10]);
    expect([places().length, scene.selected, tool.hover]).toEqual([1, null, null]);
    vi.advanceTimersByTime(600);
    click(tool, [11, 10]);
    expect(places()).toEqual([[10, 10, 0, 0]]);
    expect(scene.selected).not.toBeNull();
  });

  it("dots the same place again with Shift, on another frame, or after undo", () => {
    const { store, scene, tool } = setUp();
    click(tool, [10, 10]);
    tool.down({ ...pointer([10, 10]), shift: true });
    scene.frame = 6;
    click(tool, [10, 10]);
    store.undo();
    click(tool, [10, 10]);
    expect(store.tracks()).toHaveLength(3);
  });

  it("declines a press beside the picture, and dots a fish inside a box", () => {
    const { store, tool, places } = setUp();
    newTrack(store, 5, boxShape({ x: 0, y: 0, w: 50, h: 50 }));
    expect(tool.down(pointer([-5, 10]))).toBe(false);
    click(tool, [0, 0]);
    expect(places()).toHaveLength(2);
  });

  it("moves a dot as far as the picture goes, unless the drag is cancelled", () => {
    const { tool, places } = setUp();
    click(tool, [10, 10], [90, 90]);
    drag(tool, [10, 10], [190, 20], [250, 20]);
    tool.down(pointer([190, 20]));
    tool.move(pointer([100, 50]));
    tool.cancel();
    tool.up(pointer([100, 50]));
    expect(places()[0]).toEqual([190, 20, 0, 0]);
  });

  it("removes the nearest dot, but never a fish that is followed", () => {
    const { store, tool, places } = setUp();
    click(tool, [10, 10], [14, 10]);
    setKeyframe(store, newTrack(store, 5, dotShape({ x: 60, y: 60 })), 20);
    tool.remove(pointer([13, 10]));
    tool.remove(pointer([60, 60]));
    expect(places().map(([x]) => x)).toEqual([10, 60]);
  });
});
