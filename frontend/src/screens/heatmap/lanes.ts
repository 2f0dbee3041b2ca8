import { MUTED } from "../../canvas/colours";
import type { Lane } from "../../player";
import type { HeatmapProps } from "./crowd";
import { fishColour } from "./drawing";

type Column = readonly [start: number, stop: number, count: number];

function countLane(label: string, columns: readonly Column[], colour: string): Lane {
  const most = columns.reduce((top, [, , count]) => Math.max(top, count), 0);
  return {
    id: label,
    label: `${label} (max ${most})`,
    draw(painter) {
      for (const [start, stop, count] of columns) {
        if (count) painter.bar(start, stop, colour, Math.max(1, ((painter.height - 2) * count) / most));
      }
    },
  };
}

export function countLanes({ clicks, watchers, video }: HeatmapProps): Lane[] {
  const taps = clicks.map(([frame, count]): Column => [frame, frame + 1, count]);
  const eyes = watchers.map(
    ([from, count], i): Column => [from, watchers[i + 1]?.[0] ?? video.frameCount, count],
  );
  return [countLane("Clicks", taps, "#fca50a"), countLane("Players", eyes, MUTED)];
}

/** The fish in as few rows as hold them. */
export function fishLanes({ fish }: HeatmapProps): Lane[] {
  const rows: Column[][] = [];
  fish.forEach(([, first, last], index) => {
    const bar: Column = [first, last + 1, index + 1];
    const free = rows.find((row) => row.slice(-1).every(([, stop]) => stop < first));
    if (free) free.push(bar);
    else rows.push([bar]);
  });
  return rows.map((row, index) => ({
    id: `fish-${index}`,
    label: index ? "" : "Fish",
    draw(painter) {
      for (const [start, stop, number] of row) painter.bar(start, stop, fishColour(number));
    },
  }));
}
