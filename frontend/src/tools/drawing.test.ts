import { describe, expect, it } from "vitest";
import { area, type Shape } from "../geometry";
import { BoxTool, type DrawingTool, type Drawn, FreehandTool, PolygonTool } from ".";
import { click, drag, type Place, pointer } from "./gestures";

function make<T extends DrawingTool>(Kind: new (done: Drawn) => T): [T, Shape[]] {
  const shapes: Shape[] = [];
  return [new Kind((shape) => shapes.push(shape)), shapes];
}

const TRIANGLE: Place[] = [
  [10, 10],
  [60, 10],
  [30, 50],
];

describe("the box tool", () => {
  it.each<[string, (tool: BoxTool) => void]>([
    ["a drag", (tool) => drag(tool, [10, 20], [50, 50])],
    ["a drag backwards", (tool) => drag(tool, [50, 50], [10, 20])],
    ["two clicks", (tool) => click(tool, [50, 20], [10, 50])],
  ])("draws with %s", (_, gesture) => {
    const [tool, shapes] = make(BoxTool);
    gesture(tool);
    expect(shapes).toEqual([{ box: { x: 10, y: 20, w: 40, h: 30 }, contour: null }]);
    expect(tool.busy).toBe(false);
  });

  it("draws no box without area", () => {
    const [tool, shapes] = make(BoxTool);
    drag(tool, [10, 20], [50, 20]);
    expect(shapes).toEqual([]);
  });
});

describe("the polygon tool", () => {
  it.each<[string, (tool: PolygonTool) => void]>([
    ["its first vertex", (tool) => click(tool, [11, 11])],
    ["a double click", (tool) => click(tool, [30, 50])],
    ["a key", (tool) => tool.finish()],
  ])("closes with %s", (_, close) => {
    const [tool, shapes] = make(PolygonTool);
    click(tool, ...TRIANGLE);
    close(tool);
    expect(shapes.map(({ contour }) => contour?.map(({ x, y }) => [x, y]))).toEqual([TRIANGLE]);
  });

  it("takes back a vertex, and will not close on two", () => {
    const [tool, shapes] = make(PolygonTool);
    click(tool, ...TRIANGLE);
    tool.back();
    tool.finish();
    expect([shapes, tool.busy]).toEqual([[], true]);
  });
});

describe("the freehand tool", () => {
  it("keeps a circle's area with few vertices", () => {
    const [tool, shapes] = make(FreehandTool);
    const turn = (i: number): Place => [50 * Math.cos(i / 50), 50 * Math.sin(i / 50)];
    drag(tool, ...Array.from({ length: 314 }, (_, i) => turn(i)));
    const contour = shapes[0]?.contour ?? [];
    expect(contour.length).toBeLessThan(40);
    expect(area(contour) / (Math.PI * 50 ** 2)).toBeGreaterThan(0.97);
  });

  it("makes nothing of a click", () => {
    const [tool, shapes] = make(FreehandTool);
    drag(tool, [0, 0], [1, 0], [1, 1]);
    expect(shapes).toEqual([]);
  });
});

it.each([BoxTool, PolygonTool, FreehandTool])("Escape rewinds %o", (Kind) => {
  const [tool, shapes] = make<DrawingTool>(Kind);
  tool.down(pointer([0, 0]));
  for (const place of TRIANGLE) tool.move(pointer(place));
  expect(tool.draft).not.toBeNull();
  tool.cancel();
  tool.up(pointer([80, 80]));
  expect([shapes, tool.draft]).toEqual([[], null]);
});
