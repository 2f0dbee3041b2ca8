import { expect, test } from "vitest";
import { GalleryPage, REJECTED, type Tile } from "./page";

function tile(id: number, first: number, more: Partial<Tile> = {}): Tile {
  const frames = [0, 10, 20, 30, 40].map((step) => first + step);
  const loop = { url: "", frames, boxes: [] };
  return {
    id,
    video: 1,
    first,
    last: first + 40,
    where: "",
    loop,
    is_fish: true,
    taxon: 7,
    guesses: [7, 8],
    ...more,
  };
}

const said = (page: GalleryPage) => JSON.parse(JSON.stringify(page.answer().verdicts));

test("an untouched page says what the machine suggested, but nothing of a loop that did not load", () => {
  const page = new GalleryPage(1, [tile(1, 0), tile(2, 0, { is_fish: false }), tile(3, 0)]);
  page.failed.add(3);
  expect(said(page)).toEqual([
    { tile: 1, is_fish: true, taxon: 7 },
    { tile: 2, is_fish: false },
  ]);
});

test("naming or trimming a rejected tile keeps it, and each is one undo step", () => {
  const page = new GalleryPage(1, [tile(1, 0, { is_fish: false }), tile(2, 0, { is_fish: false })]);
  page.name([0], 7);
  page.keep(1, 0, 1);
  page.keep(1, 3, 4, true);
  expect(said(page).map(({ is_fish }: { is_fish: boolean }) => is_fish)).toEqual([true, true]);
  expect(said(page)[1].keep.flat()).toEqual([0, 10, 30, 40]);
  page.marks.undo();
  expect(said(page)[1].keep).toEqual([[0, 10]]);
});

test("joined pieces share a name, and stand alone again if the first is rejected", () => {
  const page = new GalleryPage(1, [tile(1, 0), tile(2, 50, { taxon: 8 }), tile(3, 100)]);
  page.join(1, 2);
  page.join(0, 1);
  page.name([2], 9);
  expect(said(page).slice(1)).toEqual([2, 3].map((tile) => ({ tile, is_fish: true, taxon: 9, joins: 1 })));
  page.marks.toggle(0, REJECTED);
  expect(page.groups).toEqual(new Map([[8, [1]]]));
});

test("two fish that are in view together, or in two videos, cannot be joined", () => {
  const page = new GalleryPage(1, [tile(1, 0), tile(2, 20), tile(3, 50, { video: 2 })]);
  expect(page.obstacleToJoining(0, 1)).toMatch(/same time/);
  expect(page.obstacleToJoining(0, 2)).toMatch(/different videos/);
  page.keep(0, 0, 2);
  expect(page.obstacleToJoining(0, 1)).toBe("");
});
