import { MUTED } from "../../canvas/colours";
import type { Fish } from "../../compare/data";
import type { Coverage } from "../../model";
import type { Lane } from "../../player";
import type { Comparison } from "./comparison";

const SELECTED = "#3fd6c6";
const DIFFERENT = "#ffb454";

const begins = ({ spans }: Fish): number => spans[0]?.[0] ?? 0;
const ends = ({ spans }: Fish): number => spans.at(-1)?.[1] ?? 0;

/** A thin line where somebody watched, and a bar where they marked every fish. */
function coverageLane(id: string, label: string, watched: Coverage, marked: Coverage, colour: string): Lane {
  return {
    id,
    label,
    draw(painter) {
      for (const [start, stop] of watched) painter.bar(start, stop, colour, 1);
      for (const [start, stop] of marked) painter.bar(start, stop, colour, 5);
    },
  };
}

export const surveyedLane = ({ props }: Comparison): Lane =>
  coverageLane("surveyed", "Surveyed", props.watched, props.coverage, MUTED);

/** The fish in as few rows as hold them, and then the frames that each person looked at. */
export function comparisonLanes(comparison: Comparison): Lane[] {
  const rows: Fish[][] = [];
  for (const fish of comparison.fish ?? []) {
    const free = rows.find((row) => row.slice(-1).every((last) => ends(last) < begins(fish)));
    if (free) free.push(fish);
    else rows.push([fish]);
  }
  const fishLanes = rows.map(
    (row, index): Lane => ({
      id: `fish-${index}`,
      label: index ? "" : "Fish",
      draw(painter) {
        for (const fish of row) {
          const colour = fish.key === comparison.selected ? SELECTED : MUTED;
          painter.bar(begins(fish), ends(fish), colour, 1);
          for (const [start, stop] of fish.spans) painter.bar(start, stop, colour);
          for (const [start, stop] of fish.disputed) painter.hatch(start, stop, 6);
          if (fish.misnamed) painter.diamond(begins(fish), DIFFERENT);
          for (const [start] of fish.detailsDiffer) painter.diamond(start, DIFFERENT);
        }
      },
      press(frame) {
        const pressed = row.find((fish) => begins(fish) <= frame && frame < ends(fish));
        if (pressed) comparison.select(pressed.key);
        return undefined;
      },
    }),
  );
  const people = comparison.layers.map(({ id, label, coverage, part, colour }) =>
    coverageLane(`input-${id}`, label, coverage, part.marked, colour),
  );
  return [...fishLanes, ...people];
}
