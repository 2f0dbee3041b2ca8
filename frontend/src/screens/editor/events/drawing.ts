import { INK } from "../../../canvas/colours";
import type { Painter } from "../../../canvas/painter";
import { type MarkedEvent, stateAt } from "../../../model";
import type { Lane, LanePainter } from "../../../player";
import type { Editor } from "../editor";

const [MARKED, DETECTED] = ["#ffd166", "#b9a7ff"];
const THICKNESS = 14;

function drawEvent(painter: LanePainter, { start, stop, label }: MarkedEvent, detected: boolean): void {
  if (!painter.shows(start, stop)) return;
  const { context, height, width } = painter;
  const [left, right] = [Math.max(0, painter.x(start)), Math.min(width, painter.x(stop))];
  painter.bar(start, stop, detected ? DETECTED : MARKED, THICKNESS);
  context.save();
  context.beginPath();
  context.rect(left, 0, right - left, height);
  context.clip();
  context.fillStyle = INK;
  context.fillText(detected ? `${label} (detected)` : label, left + 4, height / 2);
  context.restore();
}

/** As many lanes as it takes for no two events to overlap or touch. */
export function eventLanes({ marker }: Editor): Lane[] {
  const rows: MarkedEvent[][] = [];
  for (const event of marker.all) {
    const row = rows.find((taken) => (taken.at(-1)?.stop ?? 0) < event.start);
    if (row) row.push(event);
    else rows.push([event]);
  }
  return rows.map((row, i) => ({
    id: `events ${i}`,
    label: i ? "" : "Events",
    draw(painter) {
      for (const event of row) drawEvent(painter, event, marker.isDetected(event));
    },
  }));
}

/** Under each fish, the events that it takes part in on this frame. */
export function eventCaptions(painter: Painter, { marker, frame }: Editor): void {
  const now = marker.all.filter(({ start, stop }) => start <= frame && frame < stop);
  for (const track of new Set(now.flatMap((event) => marker.fishOf(event)))) {
    const labels = now.filter((event) => marker.fishOf(event).includes(track)).map(({ label }) => label);
    const state = stateAt(track, frame);
    if (state) painter.label(state, labels.join(" · "), MARKED, "below");
  }
}
