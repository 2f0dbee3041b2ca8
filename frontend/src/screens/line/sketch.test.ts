import { expect, test } from "vitest";
import { imagePoint } from "../../geometry";
import { LineSketch } from "./sketch";

const size = () => ({ width: 100, height: 100 });
const at = (x: number, y: number) => ({ at: imagePoint(x, y), reach: 1 });

test("a line that is drawn again from its other end keeps its names on their sides", () => {
  const sketch = new LineSketch({ ends: [0.5, 0, 0.5, 1], forward: "Up", backward: "Down" }, size);
  expect(sketch.isEdited).toBe(false);
  sketch.down(at(30, 99));
  sketch.up(at(30, -5));
  expect(sketch.line).toEqual({ ends: [0.3, 0, 0.3, 1], forward: "Up", backward: "Down" });
  sketch.undo();
  expect(sketch.isEdited).toBe(false);
});

test("two clicks draw a line, whose directions are named by their ways", () => {
  const sketch = new LineSketch(null, size);
  for (const pointer of [at(10, 50), at(90, 50)]) {
    sketch.down(pointer);
    sketch.up(pointer);
  }
  expect(sketch.line).toEqual({ ends: [0.9, 0.5, 0.1, 0.5], forward: "Downwards", backward: "Upwards" });
});
