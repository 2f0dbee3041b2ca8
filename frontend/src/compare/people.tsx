import { colourAt } from "../canvas/colours";
import type { Coverage, Scope } from "../model";
import type { Emitter } from "../ui/emitter";
import { loadMarks, type Mark } from "./data";
import { FrameCache } from "./frame-cache";

/** What the merge took somebody to have done, from what they said and what they marked. */
export interface Part {
  /** Whether they follow fish from frame to frame, and do not only mark single frames. */
  follows: boolean;
  /** The frames on which they marked every fish. */
  marked: Coverage;
  /** The only species that they marked, if they left others to somebody else. */
  onlyTaxa: number[];
  /** Whether their record is too poor for their marks to count unchecked. */
  ignored: boolean;
  /** Whether they only added to other people's marks. */
  adds: boolean;
}

/** A ground truth that went into the best one. */
export interface Input {
  id: number;
  author: string;
  /** Such as the file that it came from. */
  name: string;
  gold: boolean;
  /** The frames that they looked at. */
  coverage: Coverage;
  part: Part;
  scope: Scope["kind"];
  /** Whether it has changed since the revision that was used. */
  edited: boolean;
}

/** One input as it is drawn. The dashes tell people apart without colour. */
export interface Person extends Input {
  label: string;
  colour: string;
  dash: number[];
  marks: FrameCache<Mark>;
}

export const BEST_COLOUR = "#ffffff";
export const UNNAMED = "Unnamed fish";

const DASHES = [
  [7, 4],
  [2, 3],
  [10, 3, 2, 3],
  [14, 5],
  [4, 7],
];

/** How the input at this index is drawn. */
export const lineOf = (index: number) => ({
  colour: colourAt(index),
  dash: DASHES[index % DASHES.length] ?? [],
});

export function peopleOf(inputs: readonly Input[], frameCount: number, changed: Emitter): Person[] {
  return inputs.map((input, index) => {
    const own = inputs.filter(({ author }) => author === input.author);
    return {
      ...input,
      label: own.length > 1 ? `${input.author} (${own.indexOf(input) + 1})` : input.author,
      ...lineOf(index),
      marks: new FrameCache((start, stop) => loadMarks(input.id, start, stop), frameCount, changed),
    };
  });
}

/** A sample of the line that somebody's marks are drawn in. */
export function LineSample({ colour, dash = [] }: { colour: string; dash?: number[] }) {
  return (
    <svg class="best-line" viewBox="0 0 28 4" aria-hidden="true">
      <path d="M0 2h28" stroke={colour} stroke-width="2.5" stroke-dasharray={dash.join(" ")} />
    </svg>
  );
}
