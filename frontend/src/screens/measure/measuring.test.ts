import { describe, expect, it } from "vitest";
import { imagePoint } from "../../geometry";
import { Measuring, type View } from "./measuring";
import type { MarkedFish, Measurement, MeasureProps, MeasureServer } from "./server";

const FIGURES = { length_mm: 400, range_mm: 2000, rms_mm: 1, precision_mm: 5, fault: "" };
const pairs = (...xs: number[]) => xs.map((x) => [x, 50]);
const dotAt = (x: number): MarkedFish => ({ box: [x, 50, 0, 0], contour: null, taxon: 7, count: 1 });
const settled = () => new Promise((wake) => setTimeout(wake));
let people = 0;

/** The server proposes each point 50 pixels to the left, and an outline's first two vertices. */
async function bench(fish: MarkedFish[] = []) {
  const rows = new Map<string, Measurement>();
  const sync = { ahead: 3 };
  const list = async () => [...rows.values()];
  const server: MeasureServer = {
    list,
    reject: list,
    write({ key, revision, clicks }) {
      const row = { key, revision: revision + 1, clicks, figures: FIGURES, merged: FIGURES };
      if (clicks) rows.set(key, row as Measurement);
      else rows.delete(key);
      return list();
    },
    frame: async (frame) => ({ other_video: 2, other_frame: frame + sync.ahead, fish }),
    async attempt(_, { contour, propose, ...trial }) {
      const points = contour?.slice(0, 2) ?? trial.points;
      const second_points = propose ? points.map(([x = 0]) => [x - 50, 50]) : trial.second_points;
      return { points, second_points, curves: [], figures: second_points.length === 2 ? FIGURES : null };
    },
  };
  const props = { video: { id: 1, frameRate: 25 }, user: ++people, species: [], runs: [[0, 99, 2, 0]] };
  const work = new Measuring(props as unknown as MeasureProps, server);
  await work.rest(5);
  const click = async (view: View, ...xs: number[]) => {
    for (const x of xs) {
      if (work.press(view, imagePoint(x, 50), 3)) work.release();
      await settled();
    }
  };
  const finish = () => {
    work.finish();
    return settled();
  };
  return { work, sync, click, finish, saved: () => [...rows.values()].map(({ clicks }) => clicks) };
}

describe("measuring", () => {
  it("saves proposed points only once they are accepted, and does not lose them to a stray click", async () => {
    const { click, finish, saved } = await bench();
    await click("main", 100, 140, 300);
    expect(saved()).toEqual([]);
    await finish();
    expect(saved()).toMatchObject([
      { points: pairs(100, 140), second_points: pairs(50, 90), other_frame: 8 },
    ]);
  });

  it("takes two clicks on another fish in place of a wrong proposal", async () => {
    const { click, saved } = await bench();
    await click("main", 200, 240);
    await click("other", 20);
    expect(saved()).toEqual([]);
    await click("other", 60);
    expect(saved()).toMatchObject([{ second_points: pairs(20, 60) }]);
  });

  it("starts another fish after a saved one, and undoes one step at a time", async () => {
    const { work, click, saved } = await bench();
    for (const x of [100, 300]) {
      await click("main", x, x + 40);
      await click("other", x - 51, x - 11);
    }
    const counts = [];
    for (const step of ["undo", "undo", "redo"] as const) {
      work[step]();
      await settled();
      counts.push(saved().length);
    }
    expect(counts).toEqual([1, 0, 1]);
  });

  it("walks through a species, on whichever nearby frame each fish is clearest", async () => {
    const outlined = { ...dotAt(320), contour: pairs(300, 340, 320) };
    const { work, click, finish, saved } = await bench([dotAt(120), { ...dotAt(200), taxon: 8 }, outlined]);
    await work.walkThrough(5, 7);
    await work.rest(9);
    await click("main", 110, 150);
    await finish();
    await work.rest(5);
    await finish();
    expect(saved()).toMatchObject([
      { frame: 9, mark_frame: 5, mark: [120, 50, 0, 0], taxon: 7 },
      { frame: 5, points: pairs(300, 340), second_points: pairs(250, 290) },
    ]);
    expect(work.unmeasuredFrom(0)).toBe(-1);
  });

  it("asks for the other view's points again after the sync has changed", async () => {
    const { work, sync, click, finish, saved } = await bench();
    await click("main", 100, 140);
    await click("other", 48, 88);
    sync.ahead = 4;
    await work.reload();
    for (const entry of work.ledger.entries) work.open(entry);
    await settled();
    expect([work.draft?.proposed, saved()[0]?.other_frame]).toEqual([[2, 3], 8]);
    await finish();
    expect(saved()).toMatchObject([{ second_points: pairs(50, 90), other_frame: 9 }]);
  });
});
