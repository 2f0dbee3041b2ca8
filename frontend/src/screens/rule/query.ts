import type { Schemas } from "../../api/client";

export type Rule = Required<Schemas["BehaviourRule"]>;
export type Sampling = Required<Schemas["BehaviourSampling"]>;
export type Source = NonNullable<Schemas["BehaviourSaved"]["source"]>;
export type Presets = Schemas["BehaviourPresets"];

export interface Query {
  rule: Rule;
  source: Source;
  sampling: Sampling;
}

export const MOST_SAMPLES = 500;
export const MORE_SAMPLES = 24;

export const newSeed = (): number => Math.floor(Math.random() * 2 ** 31);

export function firstQuery(source: Source): Query {
  return {
    rule: {
      kind: "pair",
      species: null,
      other_species: null,
      at_least: 3,
      min_certainty: 0,
      max_certainty: 1,
      min_frames: 10,
      timespan: 25,
    },
    source,
    sampling: { number: MORE_SAMPLES, order: "random", seed: newSeed(), since: null, until: null },
  };
}

/** The same for two queries that match the same excerpts, however they are sampled. */
export function querySignature({ rule, source }: Query): string {
  const own = { group: rule.at_least, together: rule.other_species, pair: null, solitary: null }[rule.kind];
  const { kind, species, min_certainty, max_certainty, min_frames, timespan } = rule;
  return JSON.stringify([source, kind, species, own, min_certainty, max_certainty, min_frames, timespan]);
}

export function suggestedLabel({ kind, species, other_species }: Rule): string {
  const fish = species ?? "fish";
  return {
    solitary: `Solitary ${fish}`,
    pair: `Pairing ${fish}`,
    group: `Group of ${fish}`,
    together: `${species ?? "Fish"} with ${other_species ?? "other fish"}`,
  }[kind].slice(0, 100);
}

/** What the project's table says that this behaviour means for this species. */
export function meaningOf({ kind, species }: Rule, { meanings }: Presets): string | undefined {
  const row = meanings.find((each) => each.species.toLowerCase() === species?.toLowerCase());
  return kind === "pair" ? row?.pairing : kind === "solitary" ? row?.solitary : undefined;
}
