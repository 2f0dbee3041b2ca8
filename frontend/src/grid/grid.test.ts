import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { columnsFor } from "./layout";
import { Marks } from "./marks";

type Mark = "d" | "b";
const shown = (marks: Marks<Mark>) =>
  Array.from({ length: marks.count }, (_, place) =>
    place >= marks.cut ? "-" : (marks.at(place) ?? "."),
  ).join("");

function drag(marks: Marks<Mark>, mark: Mark, from: number, ...over: number[]) {
  marks.press(from, mark);
  for (const place of over) marks.drag(place);
  marks.release();
}

describe("marks", () => {
  it.each<[string, (marks: Marks<Mark>) => unknown, string]>([
    ["a click marks", (m) => m.toggle(1, "d"), ".d...."],
    ["a second click rubs out", (m) => [m.toggle(1, "d"), m.toggle(1, "d")], "......"],
    ["another mark replaces it", (m) => [m.toggle(1, "d"), m.toggle(1, "b")], ".b...."],
    ["a drag marks a run, either way", (m) => drag(m, "d", 4, 2), "..ddd."],
    ["dragging back shortens the run", (m) => drag(m, "d", 1, 5, 2), ".dd..."],
    ["a drag from a mark rubs out", (m) => [drag(m, "d", 0, 5), drag(m, "d", 1, 2)], "d..ddd"],
    ["Shift reaches back to the last click", (m) => [m.toggle(1, "d"), m.toggle(3, "d", true)], ".ddd.."],
    ["Escape rewinds a drag", (m) => [m.press(1, "d"), m.drag(3), m.cancel(), m.release()], "......"],
    ["a cut hides marks", (m) => [m.toggle(4, "b"), m.cutAt(3)], "...---"],
    ["lifting the cut shows them again", (m) => [m.toggle(4, "b"), m.cutAt(3), m.cutAt(3)], "....b."],
    ["a drag stops at the cut", (m) => [m.cutAt(3), drag(m, "d", 2, 5), m.cutAt(3)], "..d..."],
  ])("%s", (_, act, expected) => {
    const marks = new Marks<Mark>(6);
    act(marks);
    expect(shown(marks)).toBe(expected);
  });

  it.each<[string, (marks: Marks<Mark>) => unknown, string[]]>([
    ["a click", (m) => m.toggle(1, "d"), ["....", ".d.."]],
    ["a drag that went too far", (m) => drag(m, "d", 0, 3, 1), ["....", "dd.."]],
    ["a cancelled drag", (m) => [m.press(1, "d"), m.drag(3), m.cancel()], ["...."]],
    ["a key during a drag", (m) => [m.press(1, "d"), m.set([3], "b"), m.drag(2)], ["....", ".d.b"]],
  ])("settles only on what is left by %s", (_, act, expected) => {
    const [marks, heard] = [new Marks<Mark>(4), [] as string[]];
    marks.subscribe(() => {
      const settled = [0, 1, 2, 3].map((place) => marks.settledAt(place) ?? ".").join("");
      if (settled !== heard.at(-1)) heard.push(settled);
    });
    act(marks);
    expect(heard).toEqual(expected);
  });

  it("undoes and redoes one gesture at a time", () => {
    const place = fc.nat(7);
    const gestures = fc.array(fc.tuple(fc.constantFrom("d", "b", "cut"), place, place));
    fc.assert(
      fc.property(gestures, (list) => {
        const marks = new Marks<Mark>(8);
        const states = [shown(marks)];
        for (const [kind, from, to] of list) {
          if (kind === "cut") marks.cutAt(from);
          else drag(marks, kind, from, to);
          states[marks.gestures] = shown(marks);
        }
        for (const state of states.toReversed()) {
          expect(shown(marks)).toBe(state);
          marks.undo();
        }
        for (const state of states) {
          expect(shown(marks)).toBe(state);
          marks.redo();
        }
      }),
      { seed: 1 },
    );
  });
});

it.each([
  ["a few pictures are large, within reason", 2, 0, 4],
  ["thirty fit without scrolling", 30, 0, 8],
  ["a long grid scrolls before its pictures get too small", 500, 0, 9],
  ["the size control takes columns away", 30, 3, 5],
  ["one column is always left", 2, 6, 1],
])("%s", (_, count, larger, columns) => {
  expect(columnsFor(count, 1030, 650, larger)).toBe(columns);
});
