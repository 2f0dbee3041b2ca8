/** The fish on one frame, as a person's corrections leave them. */
import type { Schemas } from "../api/client";

export type Correction = Schemas["FishCorrectionRequest"];

/** A fish as the server gives it. */
export interface GivenFish extends Omit<Correction, "added"> {
  /** Who marked it. */
  marks?: Schemas["PersonsMark"][];
  /** The species that the machine finds likeliest. */
  guesses?: readonly number[];
}

export interface ShownFish extends Correction, GivenFish {
  /** A fish is known by where it is. */
  place: string;
  corrected: boolean;
}

export const placeOf = ({ box }: { box: number[] }): string => box.join();

/**
 * A later correction of a fish replaces an earlier one. A rejected fish stays, with a count of 0, and a
 * correction of a fish that has since gone from the frame is passed over.
 */
export function correctedFish(given: readonly GivenFish[], corrections: readonly Correction[]): ShownFish[] {
  const latest = new Map(corrections.map((each) => [placeOf(each), each]));
  const shown = given.map((fish): ShownFish => {
    const place = placeOf(fish);
    const { taxon, stage, count } = latest.get(place) ?? fish;
    const corrected = taxon !== fish.taxon || stage !== fish.stage || count !== fish.count;
    return { ...fish, taxon, stage, count, place, corrected, added: false };
  });
  const taken = new Set(shown.map(({ place }) => place));
  const added = [...latest].filter(([place, { added, count }]) => added && count && !taken.has(place));
  return [...shown, ...added.map(([place, each]) => ({ ...each, place, corrected: true }))];
}

export const asCorrection = ({ box, added, taxon, stage, count }: Correction): Correction => ({
  ...{ box, added, taxon, stage, count },
});

/** By the stored value of the stage. */
export function countByStage(fish: readonly { stage: string; count: number }[]): Map<string, number> {
  const found = new Map<string, number>();
  for (const { stage, count } of fish) if (count) found.set(stage, (found.get(stage) ?? 0) + count);
  return found;
}
