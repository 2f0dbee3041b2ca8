import type { Painter } from "../../canvas/painter";
import type { Mark } from "../../compare/data";
import { withCount } from "../../compare/details";
import { BEST_COLOUR, UNNAMED } from "../../compare/people";
import { type Comparison, isSource, type Layer } from "./comparison";

/** Past these, labels would hide the fish. */
const MOST_NAMES = 6;
const NARROW_PIXELS = 600;

function marksOf({ selectedMark, player }: Comparison, layer: Layer, chosen: boolean): Mark[] {
  const marks = layer.marks.at(player.frame) ?? [];
  return marks.filter((mark) => chosen === (!!selectedMark && isSource(selectedMark, layer, mark)));
}

/** The best objects over people's work, except on the selected fish, where everybody's mark must show. */
export function drawOverlaid(painter: Painter, comparison: Comparison, layers: readonly Layer[]): void {
  const { selected, bestShown } = comparison;
  const best = (bestShown && comparison.here) || [];
  const drawPeople = (chosen: boolean) => {
    for (const layer of layers) {
      const stroke = { colour: layer.colour, dash: layer.dash, opacity: chosen || !bestShown ? 1 : 0.75 };
      for (const mark of marksOf(comparison, layer, chosen)) painter.shape(mark, stroke);
    }
  };
  drawPeople(false);
  for (const mark of best) {
    const chosen = mark.track === selected;
    painter.shape(mark, { colour: BEST_COLOUR, width: chosen ? 3 : 2, fill: chosen ? 0.15 : 0 });
  }
  drawPeople(true);

  const wide = painter.projection.width > NARROW_PIXELS;
  for (const mark of best.toSorted((a, b) => Number(a.track === selected) - Number(b.track === selected))) {
    const votes = mark.ruled ? "✓ Ruled" : `${mark.support}/${mark.looked}`;
    if (mark.track === selected || (wide && best.length <= MOST_NAMES)) {
      painter.label(mark, withCount(`${votes} ${mark.taxon ?? UNNAMED}`, mark), BEST_COLOUR);
    } else if (wide && (mark.ruled || mark.support < mark.looked || (mark.count ?? 1) > 1)) {
      painter.label(mark, withCount(votes, mark), BEST_COLOUR);
    }
  }
}

/** One person's work in a pane of its own, with what they called the selected fish. */
export function drawAlone(painter: Painter, comparison: Comparison, layer: Layer): void {
  const { colour } = layer;
  for (const mark of marksOf(comparison, layer, false)) painter.shape(mark, { colour });
  for (const mark of marksOf(comparison, layer, true)) {
    painter.shape(mark, { colour, width: 2.5, fill: 0.15 });
    painter.label(mark, withCount(mark.taxon ?? UNNAMED, mark), colour);
  }
}
