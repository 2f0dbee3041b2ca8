import { afterEach, describe, expect, it, vi } from "vitest";
import { ApiError } from "../../api/client";
import { RetryingConnection } from "../../games/connection";
import { Aim } from "./aim";
import { Album, type Scored, stars } from "./album";
import { Reel } from "./reel";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const photo = (number: number, outcome: Scored["outcome"], points = 0): Scored => ({
  number,
  index: 0,
  x: 0,
  y: 0,
  outcome,
  points,
});

describe("the album", () => {
  it("numbers new clicks after those from before a reload, and counts an answer once", () => {
    const album = new Album([photo(4, "hit", 50)]);
    album.add({ index: 9, x: 0.5, y: 0.5 });
    expect(album.waiting.map(({ number }) => number)).toEqual([5]);
    album.settle([photo(5, "hit", 80)]);
    album.settle([photo(5, "hit", 80)]);
    expect([album.score, album.waiting, album.best(1)[0]?.number]).toEqual([130, [], 5]);
  });

  it.each([
    [[], 0],
    [["hit", "repeat", "hit"], 2],
    [["hit", "hit", "miss", "hit"], 1],
    [["hit", "spray"], 0],
  ] as const)("finds in %j a run of %i", (outcomes, run) => {
    expect(new Album(outcomes.map((outcome, number) => photo(number, outcome))).run).toBe(run);
  });

  it.each([
    [390, 0],
    [400, 1],
    [800, 2],
    [1600, 3],
  ])("gives %i points of 400 %i stars", (score, won) => expect(stars(score, 400)).toBe(won));
});

it("keeps a held arrow's aim on the picture", () => {
  const aim = new Aim();
  aim.press("ArrowRight");
  aim.advance(5);
  expect(aim.spot).toEqual({ x: 1, y: 0.5 });
});

it("shows every picture in turn, however the device stalls", async () => {
  let step = (_now: number) => {};
  vi.stubGlobal("requestAnimationFrame", (next: typeof step) => {
    step = next;
    return 1;
  });
  vi.stubGlobal("cancelAnimationFrame", () => {});
  vi.stubGlobal("createImageBitmap", async () => ({ close() {} }));
  const reel = await new Reel(Array(10).fill(new Blob()), 10).cue();
  const shown: number[] = [];
  reel.subscribe(() => reel.ended || shown.push(reel.index));
  reel.play();
  for (let now = performance.now(); !reel.ended; now += shown.length === 3 ? 2000 : 16) {
    step(now);
    await Promise.resolve();
  }
  expect(shown).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

it("tries again through an outage, but not after a refusal", async () => {
  vi.useFakeTimers();
  const line = new RetryingConnection();
  const call = vi.fn().mockRejectedValueOnce(new TypeError()).mockRejectedValueOnce(new ApiError("", 502));
  const answer = line.persist(call.mockResolvedValue("scored"));
  await vi.advanceTimersByTimeAsync(1);
  expect(line.down).toBe(true);
  await vi.runAllTimersAsync();
  expect([await answer, line.down]).toEqual(["scored", false]);
  await expect(line.persist(() => Promise.reject(new ApiError("Over.", 400)))).rejects.toThrow("Over.");
});
