/** The same shapes as annotator/core/geometry/contours.py, which explains the method. Both run tests/cases. */
import {
  boxShape,
  type Contour,
  contourShape,
  distance,
  fitInto,
  type ImagePoint,
  lerpBox,
  lerpPoint,
  MAX_VERTICES,
  type Shape,
  signedArea,
  vertex,
} from "./shapes";

const PROBES = 32;
const MAX_STARTS = 64;
const VERTEX_PREFERENCE = 2;
const SAME_MOVE = 1e-3;
const TIE = 1e-9;

const evenly = (count: number) => Array.from({ length: count }, (_, i) => i / count);
const wrap = (position: number) => position - Math.floor(position);
const unit = (contour: Contour) => fitInto(contour, { x: 0, y: 0, w: 1, h: 1 });
const clockwise = (contour: Contour) => (signedArea(contour) < -TIE ? contour.toReversed() : contour);
const restart = (contour: Contour, first: number) => contour.map((_, i) => vertex(contour, first + i));

function firstLeast(values: number[]): [index: number, value: number] {
  const least = Math.min(...values);
  return [values.findIndex((value) => value <= least + TIE), least];
}

function closest(points: Contour, candidates: Contour[]): [index: number, misfit: number] {
  const misfit = (other: Contour) =>
    points.reduce((sum, point, i) => sum + distance(point, vertex(other, i)) ** 2, 0) / points.length;
  return firstLeast(candidates.map(misfit));
}

function fromCorner(contour: Contour): Contour {
  return restart(contour, firstLeast(unit(contour).map(({ x, y }) => -((x - 0.5) ** 2 + (y - 0.5) ** 2)))[0]);
}

function isEditedCopy(a: Contour, b: Contour): boolean {
  if (a.length !== b.length) return false;
  const moves = b.map(({ x, y }, i) => ({ x: x - vertex(a, i).x, y: y - vertex(a, i).y }));
  const median = (axis: "x" | "y") =>
    Float64Array.from(moves, (move) => move[axis]).sort()[a.length >> 1] ?? 0;
  const [x, y] = [median("x"), median("y")];
  const together = moves.filter((move) => Math.max(Math.abs(move.x - x), Math.abs(move.y - y)) < SAME_MOVE);
  return together.length * 2 > a.length;
}

/** How far round each vertex lies, from 0 to below 1. */
function positions(contour: Contour): number[] {
  let length = 0;
  const along = contour.map((point, i) => {
    const before = length;
    length += distance(point, vertex(contour, i + 1));
    return before;
  });
  return length > 0 ? along.map((position) => position / length) : evenly(contour.length);
}

function pointAt(contour: Contour, along: number[], wanted: number): ImagePoint {
  const position = wrap(wanted);
  let [low, high] = [0, along.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((along[middle] as number) <= position) low = middle;
    else high = middle;
  }
  const [from, to] = [along[low] as number, along[high] ?? 1];
  return lerpPoint(vertex(contour, low), vertex(contour, high), (position - from) / (to - from || 1));
}

/** Both contours with their vertices paired in order, whichever way and from wherever each was drawn. */
export function align(first: Contour, second: Contour): [Contour, Contour] {
  if (isEditedCopy(first, second)) return [first, second];
  const [a, b] = [fromCorner(clockwise(first)), fromCorner(clockwise(second))];
  const [unitA, unitB] = [unit(a), unit(b)];
  const [alongA, alongB] = [positions(unitA), positions(unitB)];
  const probes = evenly(PROBES);
  const shifts = [...b.keys()].filter((i) => i % Math.ceil(b.length / MAX_STARTS) === 0);
  const starts = [...shifts.map((i) => alongB[i] as number), ...probes];
  const [best, misfit] = closest(
    probes.map((probe) => pointAt(unitA, alongA, probe)),
    starts.map((start) => probes.map((probe) => pointAt(unitB, alongB, start + probe))),
  );

  if (a.length === b.length) {
    const [shift, vertexMisfit] = closest(
      unitA,
      shifts.map((i) => restart(unitB, i)),
    );
    if (vertexMisfit <= VERTEX_PREFERENCE * misfit + TIE) return [a, restart(b, shifts[shift] as number)];
  }

  const start = starts[best] as number;
  const every = [...alongA, ...alongB.map((position) => wrap(position - start))].sort((p, q) => p - q);
  const distinct = every.filter((stop, i) => (every[i + 1] ?? 1) - stop > TIE);
  const stops = distinct.length > MAX_VERTICES ? evenly(MAX_VERTICES) : distinct;
  return [
    stops.map((stop) => pointAt(a, alongA, stop)),
    stops.map((stop) => pointAt(b, alongB, stop + start)),
  ];
}

/** The shape any fraction of the way from `a` to `b`. A lone contour is carried into the other's box. */
export function tween(a: Shape, b: Shape): (fraction: number) => Shape {
  let pair: [Contour, Contour];
  if (a.contour && b.contour) pair = align(a.contour, b.contour);
  else if (a.contour) pair = [a.contour, fitInto(a.contour, b.box)];
  else if (b.contour) pair = [fitInto(b.contour, a.box), b.contour];
  else return (fraction) => boxShape(lerpBox(a.box, b.box, fraction));
  const [from, to] = pair;
  return (fraction) => contourShape(from.map((point, i) => lerpPoint(point, vertex(to, i), fraction)));
}
