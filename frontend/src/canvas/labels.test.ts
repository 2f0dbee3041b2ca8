import { expect, it } from "vitest";
import { dotShape, type ImagePoint, screenPoint } from "../geometry";
import { drawLabels, MOST_LABELS } from "./labels";
import { Painter } from "./painter";

type Place = [x: number, y: number];

/** Each label that is drawn, as "its fish's index, and the side that it is on". */
function labelled(places: Place[], { insisting = -1, pointer = null as ImagePoint | null } = {}): string[] {
  const context = { measureText: () => ({ width: 50 }) } as unknown as CanvasRenderingContext2D;
  const painter = new Painter(context, {
    width: 2000,
    height: 600,
    toScreen: ({ x, y }) => screenPoint(x, y),
  });
  const drawn: string[] = [];
  painter.label = (_shape, text, _colour, side) => drawn.push(`${text} ${side}`);
  const labels = places.map(([x, y], i) => ({
    ...{ shape: dotShape({ x, y }), text: () => String(i), colour: "" },
    insists: i === insisting,
  }));
  drawLabels(painter, labels, pointer);
  return drawn;
}

const row = (count: number, gap: number) =>
  Array.from({ length: count }, (_, i): Place => [50 + i * gap, 300]);

it("puts a label on the other side, or leaves it out, rather than over another", () => {
  expect(labelled(row(3, 100))).toEqual(["0 above", "1 above", "2 above"]);
  expect(labelled(row(3, 15))).toEqual(["0 above", "1 below"]);
  expect(labelled(row(3, 15), { insisting: 2 })).toEqual(["2 above", "0 below"]);
});

it("hides no other fish, and nothing near the pointer", () => {
  expect(labelled([...row(1, 0), [80, 285]])).toEqual(["0 below", "1 above"]);
  expect(labelled(row(2, 300), { pointer: { x: 60, y: 300 } })).toEqual(["1 above"]);
});

it("in a crowd labels only the fish in hand, counting just those in view", () => {
  expect(labelled(row(MOST_LABELS + 1, 100), { insisting: 3 })).toEqual(["3 above"]);
  expect(labelled(row(MOST_LABELS + 1, 1000))).toEqual(["0 above", "1 above"]);
});
