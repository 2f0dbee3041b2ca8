/** The parts of a shape that can be taken hold of, and what dragging each does. */
import {
  type Box,
  bounds,
  boxContains,
  contourContains,
  contourShape,
  hitEdge,
  hitVertex,
  type ImagePoint,
  imagePoint,
  isDot,
  moveShape,
  resizeShape,
  type Shape,
  vertex,
} from "../geometry";
import type { Pointer } from "./tool";

/** -1 is the left or top side, 1 the right or bottom, and 0 neither. */
type Side = -1 | 0 | 1;

export type Grip =
  | { kind: "body" }
  | { kind: "side"; x: Side; y: Side }
  | { kind: "vertex"; index: number }
  | { kind: "edge"; index: number; point: ImagePoint };

const CORNERS: [Side, Side][] = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
];

/** Where a shape is resized from. A contour's handles stand off from it, clear of its vertices. */
export function cornerHandles(shape: Shape, reach: number): ImagePoint[] {
  const { box, contour } = shape;
  const margin = contour ? reach * 1.2 : 0;
  if (isDot(shape)) return [];
  return CORNERS.map(([x, y]) =>
    imagePoint(box.x + box.w / 2 + x * (box.w / 2 + margin), box.y + box.h / 2 + y * (box.h / 2 + margin)),
  );
}

/** The handle under the pointer. Handles reach less far inward, or a small fish would have no body to drag. */
export function handleAt(shape: Shape, { at, reach }: Pointer, vertices = true): Grip | null {
  const { box, contour } = shape;
  const inward = Math.min(reach, Math.min(box.w, box.h) / 6);
  if (isDot(shape)) return null;
  if (!contour) return sideAt(box, at, reach, inward);
  const near = contourContains(contour, at) ? inward : reach;
  const corners = cornerHandles(shape, reach);
  const index = hitVertex(vertices ? [...corners, ...contour] : corners, at, near);
  if (index === null) {
    const edge = vertices && hitEdge(contour, at, near * 0.7);
    return edge ? { kind: "edge", ...edge } : null;
  }
  const corner = CORNERS[index];
  return corner
    ? { kind: "side", x: corner[0], y: corner[1] }
    : { kind: "vertex", index: index - CORNERS.length };
}

function sideAt(box: Box, at: ImagePoint, reach: number, inward: number): Grip | null {
  if (!boxContains(box, at, reach)) return null;
  const side = (value: number, low: number, size: number): Side =>
    value < low + inward ? -1 : value > low + size - inward ? 1 : 0;
  const [x, y] = [side(at.x, box.x, box.w), side(at.y, box.y, box.h)];
  return x || y ? { kind: "side", x, y } : null;
}

/** The shape once its grip has moved by (dx, dy). Dragging an edge pulls a new vertex out of it. */
export function dragShape(shape: Shape, grip: Grip, dx: number, dy: number): Shape {
  const { box } = shape;
  const contour = shape.contour ?? [];
  const moved = ({ x, y }: ImagePoint) => imagePoint(x + dx, y + dy);
  switch (grip.kind) {
    case "body":
      return moveShape(shape, dx, dy);
    case "vertex":
      return contourShape(contour.with(grip.index, moved(vertex(contour, grip.index))));
    case "edge":
      return contourShape(contour.toSpliced(grip.index + 1, 0, moved(grip.point)));
    case "side": {
      const corner = (side: Side, x: number, y: number) =>
        imagePoint(x + (grip.x === side ? dx : 0), y + (grip.y === side ? dy : 0));
      const resized = bounds([corner(-1, box.x, box.y), corner(1, box.x + box.w, box.y + box.h)]);
      return resized.w > 0 && resized.h > 0 ? resizeShape(shape, resized) : shape;
    }
  }
}

/** The CSS cursor that says what dragging a grip would do. */
export function gripCursor(grip: Grip): string {
  if (grip.kind !== "side") return { body: "move", vertex: "pointer", edge: "copy" }[grip.kind];
  if (grip.x && grip.y) return grip.x === grip.y ? "nwse-resize" : "nesw-resize";
  return grip.x ? "ew-resize" : "ns-resize";
}
