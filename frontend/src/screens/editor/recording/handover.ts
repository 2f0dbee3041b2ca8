import type { Editor } from "../editor";

/** Leave one chapter's editor for another's. What the person has chosen goes with them; a gesture does not. */
export function handOver(from: Editor, to: Editor): void {
  const { name, lastDrawing } = from.tools;
  const { nextTaxon, trails, hidden, species, speciesMet, stride, welcomed } = from;
  from.tracker.stop();
  from.tools.use("select");
  from.tools.leave();
  from.select(null);
  from.set({ range: null });

  Object.assign(to, { species, speciesMet, stride, welcomed });
  to.tools.use(name);
  to.tools.lastDrawing = lastDrawing;
  to.describing.takeOver(from.describing);
  to.periods.minutes.value = from.periods.minutes.value;
  to.viewport.takeOver(from.viewport);
  to.player.setSpeed(from.player.speed);
  to.set({ nextTaxon, trails, hidden });
}
