import type { Painter } from "../../../canvas/painter";
import { type Box, imagePoint, screenPoint } from "../../../geometry";

/** In screen pixels. A pin stands away from its place, so that the place can still be clicked. */
export const PIN = { radius: 9, offset: 22 };

/**
 * Where a box's bubble is on screen, and the point that it marks. Labels stand above or below a fish and run
 * to the right, so the bubble is level with the fish, and on its left if there is room.
 */
export function placePin(projection: Painter["projection"], { x, y, w, h }: Box) {
  const sideAt = (across: number) => projection.toScreen(imagePoint(across, y + h / 2));
  const onStage = (at: number, size: number) => Math.max(PIN.radius, Math.min(at, size - PIN.radius));
  const fitsLeft = sideAt(x).x >= PIN.offset + PIN.radius;
  const tip = sideAt(fitsLeft ? x : x + w);
  const head = screenPoint(tip.x + (fitsLeft ? -PIN.offset : PIN.offset), tip.y);
  const [from, to] = [projection.toScreen(imagePoint(x, y)), projection.toScreen(imagePoint(x + w, y + h))];
  if (to.x < 0 || to.y < 0 || from.x > projection.width || from.y > projection.height) return { tip, head };
  return { tip, head: screenPoint(onStage(head.x, projection.width), onStage(head.y, projection.height)) };
}
