import type { Painter } from "../../canvas/painter";
import { type Comparison, isSource, type Layer } from "./comparison";

export const BEST_COLOUR = "#ffffff";
export const UNNAMED = "Unnamed fish";
/** With more fish than this on a frame, only the selected one has its species written out. */
const ROOM_FOR_NAMES = 6;

export function drawBest(painter: Painter, { here = [], selected }: Comparison): void {
  for (const mark of here) {
    const chosen = mark.track === selected;
    painter.shape(mark, { colour: BEST_COLOUR, width: chosen ? 3 : 2, fill: chosen ? 0.12 : 0 });
  }
  for (const mark of here.toSorted((a, b) => Number(a.track === selected) - Number(b.track === selected))) {
    const named =
      mark.track === selected || (here.length <= ROOM_FOR_NAMES && painter.projection.width > 600);
    const votes = `${mark.support}/${mark.looked}`;
    painter.label(mark, named ? `${votes} ${mark.taxon ?? UNNAMED}` : votes, BEST_COLOUR);
  }
}

/** `alone` is for a pane of the person's own, which has room for what they called the selected fish. */
export function drawLayer(painter: Painter, comparison: Comparison, layer: Layer, alone: boolean): void {
  const { selectedMark, player } = comparison;
  for (const mark of layer.marks.at(player.frame) ?? []) {
    const chosen = selectedMark && isSource(selectedMark, layer, mark);
    const dash = alone ? [] : layer.dash;
    painter.shape(mark, {
      colour: layer.colour,
      dash,
      width: chosen ? 2.5 : 1.5,
      fill: chosen && alone ? 0.12 : 0,
    });
    if (chosen && alone) painter.label(mark, mark.taxon ?? UNNAMED, layer.colour);
  }
}
