import type { Dispute, Version } from "./server";

type Said = Pick<Version, "author" | "marked" | "taxon">;

export const ASKED: Record<Dispute["kind"], string> = {
  presence: "Is this a fish?",
  species: "Which species is this?",
  shape: "Which shape fits this fish?",
  identity: "Which track follows this fish?",
};

const AND = new Intl.ListFormat("en-GB");
const names = (people: readonly Said[]) => AND.format(new Set(people.map(({ author }) => author)));

/** The names that people gave the fish, the commonest first. */
export function namesProposed(people: readonly Said[]): { taxon: number; by: string }[] {
  const taxa = new Set(people.flatMap(({ taxon }) => taxon ?? []));
  return [...taxa]
    .map((taxon) => ({ taxon, backers: people.filter((person) => person.taxon === taxon) }))
    .sort((a, b) => b.backers.length - a.backers.length)
    .map(({ taxon, backers }) => ({ taxon, by: names(backers) }));
}

/** Who said what, in one sentence. */
export function account(
  kind: Dispute["kind"],
  people: readonly Said[],
  nameOf: (taxon: number) => string,
): string {
  const [marked, missed] = [people.filter((each) => each.marked), people.filter((each) => !each.marked)];
  const clauses = {
    presence: [
      marked.length && `${names(marked)} marked it`,
      missed.length && `${names(missed)} looked and did not`,
    ],
    species: namesProposed(people).map(({ taxon, by }) => `${by} called it ${nameOf(taxon)}`),
    shape: [`${names(marked)} drew it differently`],
    identity: [`${names(marked)} followed it differently`],
  };
  return `${clauses[kind].filter(Boolean).join("; ")}.`;
}
