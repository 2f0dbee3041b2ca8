import { Preference } from "../ui/preference";

export interface Taxon {
  id: number;
  name: string;
  commonName: string;
}

export const DIGITS = ["1", "2", "3", "4", "5", "6", "7", "8", "9"];

const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** The project's species. */
export class SpeciesList<T extends Taxon = Taxon> {
  protected readonly byId: Map<number, T>;

  constructor(readonly all: readonly T[]) {
    this.byId = new Map(all.map((taxon) => [taxon.id, taxon]));
  }

  nameOf(id: number | null): string {
    return id === null ? "Unnamed" : (this.byId.get(id)?.name ?? "Species added since this page opened");
  }

  /** Species whose names hold every word typed, those that start with the first word first. */
  search(query: string): T[] {
    const words = plain(query).split(/\s+/).filter(Boolean);
    const text = (taxon: Taxon) => plain(`${taxon.name} ${taxon.commonName}`);
    const leads = (taxon: Taxon) => Number(text(taxon).startsWith(words[0] ?? ""));
    return this.all
      .filter((taxon) => words.every((word) => text(taxon).includes(word)))
      .sort((a, b) => leads(b) - leads(a));
  }
}

/** The same, with those that this person keeps on the number keys. */
export class Species extends SpeciesList {
  private readonly keys: Preference<number[]>;

  constructor(all: readonly Taxon[], userId: number) {
    super(all);
    // Every project has taxa of its own, so the oldest one names the project.
    this.keys = new Preference(`species keys ${userId} ${Math.min(...this.byId.keys())}`, []);
  }

  /** The species on keys 1 to 9. */
  get quick(): Taxon[] {
    const chosen = this.keys.value.flatMap((id) => this.byId.get(id) ?? []);
    return [...new Set([...chosen, ...this.all.slice(0, DIGITS.length)])].slice(0, DIGITS.length);
  }

  /** Put a species on a key. If it had one already, the two species swap keys. */
  assign(id: number, slot: number): void {
    const ids = this.quick.map((taxon) => taxon.id);
    const displaced = ids[slot] ?? id;
    this.keys.value = ids.map((old, i) => (i === slot ? id : old === id ? displaced : old));
  }
}
