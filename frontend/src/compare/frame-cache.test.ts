import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { FrameCache, WINDOW_FRAMES } from "./frame-cache";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("a frame is unknown until its window arrives, and the next window is fetched ahead", async () => {
  const load = vi.fn(async (start: number) => [{ frame: start + 1 }]);
  const cache = new FrameCache(load, 2 * WINDOW_FRAMES);
  expect(cache.at(1)).toBeUndefined();
  await vi.runAllTimersAsync();
  expect([cache.at(1), cache.at(2)]).toEqual([[{ frame: 1 }], []]);
  await vi.runAllTimersAsync();
  expect(cache.at(WINDOW_FRAMES + 1)).toEqual([{ frame: WINDOW_FRAMES + 1 }]);
  expect(load).toHaveBeenCalledTimes(2);
});

test("a window that failed is never shown as empty, and is asked for again", async () => {
  const load = vi.fn(async () => [{ frame: 0 }]).mockRejectedValueOnce(new Error("offline"));
  const cache = new FrameCache(load, 10);
  cache.at(0);
  await vi.runAllTimersAsync();
  expect([cache.at(0), cache.failed]).toEqual([undefined, true]);
  await vi.runAllTimersAsync();
  expect([cache.at(0), cache.failed]).toEqual([[{ frame: 0 }], false]);
});
