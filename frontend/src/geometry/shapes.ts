import { type Box, bounds } from "./boxes";
import { type Contour, fitInto } from "./contours";

/** Where a fish is on one frame. */
export interface Shape {
  readonly box: Box;
  readonly contour: Contour | null;
}

export const boxShape = (box: Box): Shape => ({ box, contour: null });
export const contourShape = (contour: Contour): Shape => ({ box: bounds(contour), contour });

export function moveShape({ box, contour }: Shape, dx: number, dy: number): Shape {
  return {
    box: { ...box, x: box.x + dx, y: box.y + dy },
    contour: contour?.map(({ x, y }) => ({ x: x + dx, y: y + dy })) ?? null,
  };
}

export function resizeShape({ contour }: Shape, box: Box): Shape {
  return { box, contour: contour && fitInto(contour, box) };
}
