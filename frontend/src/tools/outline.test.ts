import { afterEach, expect, test, vi } from "vitest";
import { click, drag, pointer } from "./gestures";
import { OutlineTool } from "./outline";

afterEach(() => vi.restoreAllMocks());

function setUp() {
  const done: unknown[] = [];
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  const tool = new OutlineTool({
    waiting: false,
    click: ({ x }) => done.push(["click", x]),
    box: ({ x, w }) => done.push(["box", x, w]),
    reshape: ({ x }, adds) => done.push([adds ? "add or remove" : "remove", x]),
  });
  return { tool, done, clock };
}

test("a plain click is a fish, and only a held key makes it a part of one", () => {
  const { tool, done } = setUp();
  drag(tool, [30, 20], [10, 10]);
  click(tool, [32, 15]);
  for (const [x, held] of [
    [50, { shift: true }],
    [70, { alt: true }],
  ] as const) {
    tool.down(pointer([x, 12]));
    tool.up({ ...pointer([x, 12]), ...held });
  }
  expect(done).toEqual([
    ["box", 10, 20],
    ["click", 32],
    ["add or remove", 50],
    ["remove", 70],
  ]);
});

test("a double click is one click", () => {
  const { tool, done, clock } = setUp();
  click(tool, [15, 15], [15, 15]);
  expect(done.length).toBe(1);
  clock.mockReturnValue(1000);
  click(tool, [15, 15]);
  expect(done.length).toBe(2);
});
