import type { Input } from "../../compare/people";
import { covers, frameTotal } from "../../model";
import type { SpeciesList } from "../../species/species";
import { counted } from "../../ui/words";

const SCOPES = { all: "", identifiable: "identifiable fish only", listed: "listed species only" };
const MOST_NAMES = 3;

/** How the merge took somebody to have worked, where that is not simply marking every fish they saw. */
export function wayOfWorking({ gold, scope, edited, part, coverage }: Input, species: SpeciesList): string {
  const { follows, marked, onlyTaxa, ignored, adds } = part;
  const frames = counted(frameTotal(marked), "frame");
  const names =
    onlyTaxa.length > MOST_NAMES
      ? `${onlyTaxa.length} species`
      : onlyTaxa.map((id) => species.nameOf(id)).join(", ");
  const extent = follows
    ? frameTotal(marked) < frameTotal(coverage) && `marked ${frames} only`
    : `counted on ${frames}`;
  return [
    gold && "gold",
    ignored && "poor record, so not counted alone",
    adds ? "added to others’ marks" : extent,
    names ? `${names} only` : SCOPES[scope],
    edited && "shown with later edits",
  ]
    .filter(Boolean)
    .join("; ");
}

/** Why somebody's silence on a frame, or on a species there, says nothing. Undefined if it is a vote. */
export function whyNoVote({ coverage, part }: Input, frame: number, taxon?: number): string | undefined {
  if (!covers(coverage, frame)) return "Did not look here";
  if (part.adds) return "Only added to others’ marks";
  if (!covers(part.marked, frame)) return "Was not marking this frame";
  const leftOut = taxon !== undefined && part.onlyTaxa.length > 0 && !part.onlyTaxa.includes(taxon);
  return leftOut ? "Was not marking this species" : undefined;
}
