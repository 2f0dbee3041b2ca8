/** What a person moves along: the frames of one video, or those of all a recording's chapters end to end. */
import type { Subscribable } from "../ui/hooks";
import type { FrameWindow } from "./frame-window";

export interface FrameAxis {
  readonly changed: Subscribable;
  readonly frameCount: number;
  /** The frames that jumps stay inside. */
  readonly bounds: FrameWindow;
  /** The frame on show, and the one being sought. */
  readonly frame: number;
  readonly target: number;
  goTo(frame: number): void;
  timeOf(frame: number): number;
}

/** The frame whose time is nearest to `seconds` from the target's. It is another frame, if there is one. */
export function frameSecondsAway(
  axis: Pick<FrameAxis, "bounds" | "target" | "timeOf">,
  seconds: number,
): number {
  const { bounds, target } = axis;
  const wanted = axis.timeOf(target) + seconds;
  let [low, high] = seconds > 0 ? [target + 1, bounds.stop - 1] : [bounds.start, target - 1];
  if (low > high) return target;
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (axis.timeOf(middle) < wanted) low = middle;
    else high = middle;
  }
  return wanted - axis.timeOf(low) <= axis.timeOf(high) - wanted ? low : high;
}
