import type { Attribute } from "../../attributes/attributes";
import type { Mark } from "../../compare/data";
import { attributesText, fishIn } from "../../compare/details";
import type { DetailKind } from "../../rulings/details";
import type { Dispute, Version } from "./server";

type Said = Pick<Version, "author" | "marked" | "taxon" | "marks" | "own_peak">;

export const ASKED: Record<Dispute["kind"], string> = {
  presence: "Is this a fish?",
  species: "Which species is this?",
  shape: "Which shape fits this fish?",
  identity: "Which track follows this fish?",
  count: "How many fish is this?",
  occlusion: "Is this fish partly hidden?",
  attributes: "Which attributes are right?",
};

const ANSWERS: Record<DetailKind, (marks: readonly Mark[], defined: readonly Attribute[]) => string> = {
  count: (marks) => `${fishIn(marks)} fish`,
  occlusion: (marks) => (marks.some(({ occluded }) => occluded) ? "partly hidden" : "in full view"),
  attributes: (marks, defined) => marks.map((mark) => attributesText(mark, defined)).find(Boolean) ?? "none",
};

export const isDetail = (kind: Dispute["kind"]): kind is DetailKind => kind in ANSWERS;

/** What some marks say to a question about a detail, on the dispute's telling frame if they are on it. */
export function answerOf(
  { kind, frame }: Dispute,
  marks: Said["marks"] | undefined,
  defined: readonly Attribute[],
): string | undefined {
  const there = marks?.get(frame) ?? marks?.values().next().value;
  return there && isDetail(kind) ? ANSWERS[kind](there, defined) : undefined;
}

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
export function describeOpinions(
  dispute: Dispute,
  people: readonly Said[],
  nameOf: (taxon: number) => string,
  defined: readonly Attribute[],
): string {
  const [marked, missed] = [people.filter((each) => each.marked), people.filter((each) => !each.marked)];
  const silent = missed.filter(({ own_peak }) => !own_peak || own_peak[1] === dispute.frame);
  const shoal = Math.max(...marked.map(({ marks }) => marks.get(dispute.frame)?.[0]?.count ?? 1));
  const saying = (answer: string) =>
    marked.filter(({ marks }) => answerOf(dispute, marks, defined) === answer);
  const answers = [...new Set(marked.flatMap(({ marks }) => answerOf(dispute, marks, defined) ?? []))];
  const details = answers.map((answer) => `${names(saying(answer))} said ${answer}`);
  const clauses = {
    count: details,
    occlusion: details,
    attributes: details,
    presence: [
      marked.length && `${names(marked)} marked it${shoal > 1 ? ` as ${shoal} fish` : ""}`,
      silent.length && `${names(silent)} looked and did not`,
      ...people.map(
        ({ author, own_peak: peak }) => peak && `${author} counted ${peak[0]} on frame ${peak[1]}`,
      ),
    ],
    species: namesProposed(people).map(({ taxon, by }) => `${by} called it ${nameOf(taxon)}`),
    shape: [`${names(marked)} drew it differently`],
    identity: [`${names(marked)} followed it differently`],
  };
  return `${clauses[dispute.kind].filter(Boolean).join("; ")}.`;
}
