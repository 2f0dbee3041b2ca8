/** Gestures for the tools' tests. */
import type { Pointer, Tool } from "./tool";

export type Place = [x: number, y: number];

export const pointer = ([x, y]: Place): Pointer => ({ at: { x, y }, reach: 4 });

export function drag(tool: Tool, ...path: Place[]): void {
  for (const [i, place] of path.entries()) {
    tool.move(pointer(place));
    if (i === 0) tool.down(pointer(place));
    if (i === path.length - 1) tool.up(pointer(place));
  }
}

export function click(tool: Tool, ...places: Place[]): void {
  for (const place of places) drag(tool, place);
}
