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

/**
 * The same, with those that this person keeps on the number keys. Fingers learn keys, so only the person moves one:
 * a new species takes a key that was never used, and a removed one leaves its key empty.
 */
export class Species extends SpeciesList {
  /** The ids on the keys, for where the browser stores nothing. */
  private held: number[] = [];

  constructor(
    all: readonly Taxon[],
    private readonly userId: number,
  ) {
    super(all);
    // Oldest first, so that another computer starts with the same keys.
    const oldest = [...this.byId.keys()].sort((a, b) => a - b);
    this.held = new Preference<number[]>(`species keys ${userId} ${oldest[0]}`, []).value;
    this.ids = [...new Set([...this.ids, ...oldest])].slice(0, DIGITS.length);
  }

  /** The species on keys 1 to 9. */
  get quick(): (Taxon | undefined)[] {
    return this.ids.map((id) => this.byId.get(id));
  }

  /** Put a species on a key. If it had one already, the two species swap keys. */
  assign(id: number, slot: number): void {
    const { ids } = this;
    const displaced = ids[slot] ?? id;
    this.ids = ids.map((old, i) => (i === slot ? id : old === id ? displaced : old));
  }

  /** A row of ids for each project. It is read afresh each time, since chapters and tabs share it. */
  private get rows(): Preference<number[][]> {
    return new Preference(`species keys ${this.userId}`, []);
  }

  /** Every project has taxa of its own, so any one of them tells the project. */
  private isOwn(row: readonly number[]): boolean {
    return row.some((id) => this.byId.has(id));
  }

  private get ids(): number[] {
    return this.rows.value.find((row) => this.isOwn(row)) ?? this.held;
  }

  private set ids(ids: number[]) {
    const { rows } = this;
    this.held = ids;
    if (ids.length) rows.value = [...rows.value.filter((row) => !this.isOwn(row)), ids];
  }
}
