import type { Taxon } from "../../species/species";
import type { Dataset } from "./finder";
import type { Verdict } from "./picks";
import type { Presets, Source } from "./query";

export interface Props {
  project: number;
  taxa: Taxon[];
  presets: Presets;
  /** The name of the preset to start from. */
  preset?: string;
  /** How many videos have tracks from each source. */
  sources: Record<Source, number>;
  /** The days of the first and last recordings. */
  period: { first: string | null; last: string | null };
  dataset: Dataset | null;
  /** How many of each a classifier needs. */
  toTrain: Record<Verdict, number>;
  homeUrl: string;
  presetsUrl: string;
}
