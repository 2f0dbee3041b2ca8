import { expect, test } from "vitest";
import { boxShape, type Shape } from "../geometry";
import { click, drag, pointer } from "./gestures";
import { OutlineTool, type Prompt } from "./outline";

const FISH = boxShape({ x: 10, y: 10, w: 20, h: 10 });

function setUp() {
  const asked: { prompt: Prompt; resolve: (shape: Shape | null) => void }[] = [];
  const taken: boolean[] = [];
  const tool = new OutlineTool({
    ask: (prompt) => new Promise((resolve) => asked.push({ prompt, resolve })),
    take: (_, refined) => taken.push(refined),
    settled: () => {},
  });
  const answer = async (index: number, shape: Shape | null = FISH) => asked[index]?.resolve(shape);
  return { tool, asked, taken, answer };
}

test("clicks refine a box, and a click far away starts another fish", async () => {
  const { tool, asked, taken, answer } = setUp();
  drag(tool, [10, 10], [30, 20]);
  await answer(0);
  click(tool, [32, 15]);
  await answer(1);
  tool.down(pointer([12, 12]));
  tool.up({ ...pointer([12, 12]), shift: true });
  await answer(2);
  click(tool, [200, 15]);
  await answer(3);
  expect(asked[2]?.prompt).toEqual({
    box: FISH.box,
    include: [{ x: 32, y: 15 }],
    exclude: [{ x: 12, y: 12 }],
  });
  expect(asked[3]?.prompt).toEqual({ box: null, include: [{ x: 200, y: 15 }], exclude: [] });
  expect(taken).toEqual([false, true, true, false]);
});

test("a box round the same fish replaces its outline, and one elsewhere starts another", async () => {
  const { tool, taken, answer } = setUp();
  click(tool, [15, 15]);
  await answer(0);
  drag(tool, [10, 10], [30, 20]);
  await answer(1);
  drag(tool, [30, 10], [50, 20]);
  await answer(2);
  expect(taken).toEqual([false, true, false]);
});

test("an answer is dropped after a newer click, or after cancelling", async () => {
  const { tool, taken, answer } = setUp();
  click(tool, [15, 15], [20, 15]);
  await answer(0);
  expect([taken, tool.waiting]).toEqual([[], true]);
  tool.cancel();
  await answer(1);
  expect([taken, tool.waiting]).toEqual([[], false]);
});

test("a click that finds nothing is forgotten, and nothing can be removed from nothing", async () => {
  const { tool, asked, answer } = setUp();
  click(tool, [15, 15]);
  await answer(0, null);
  tool.exclude({ x: 1, y: 1 });
  expect([tool.prompt.include, asked.length]).toEqual([[], 1]);
});
