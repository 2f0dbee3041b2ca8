import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Species } from "./species";

beforeEach(() => {
  const stored = new Map<string, string>();
  vi.stubGlobal("localStorage", { getItem: stored.get.bind(stored), setItem: stored.set.bind(stored) });
});
afterEach(() => vi.unstubAllGlobals());

/** Open a page whose list has these ids, in this order. */
const open = (...ids: number[]) =>
  new Species(
    ids.map((id) => ({ id, name: `Species ${id}`, commonName: "" })),
    1,
  );
const keys = (species: Species) => species.quick.map((taxon) => taxon?.id);

test.each([
  ["one is added at the top", [4, 1, 2, 3], [1, 2, 3, 4]],
  ["one is renamed", [2, 3, 1], [1, 2, 3]],
  ["the oldest is removed", [2, 3], [undefined, 2, 3]],
  ["one is replaced", [1, 4, 3], [1, undefined, 3, 4]],
])("keys hold still when %s", (_, list, expected) => {
  open(1, 2, 3);
  expect(keys(open(...list))).toEqual(expected);
});

test("a chosen key holds in other chapters and tabs, and leaves other projects alone", () => {
  const [first, second, elsewhere] = [open(1, 2, 3), open(1, 2, 3), open(21, 22)];
  first.assign(3, 0);
  elsewhere.assign(22, 0);
  expect([keys(second), keys(open(2, 3)), keys(open(21, 22))]).toEqual([
    [3, 2, 1],
    [3, 2, undefined],
    [22, 21],
  ]);
});

test("keys can be chosen where the browser stores nothing", () => {
  vi.stubGlobal("localStorage", undefined);
  const species = open(1, 2);
  species.assign(2, 0);
  expect(keys(species)).toEqual([2, 1]);
});
