import { api, type Schemas, unwrap } from "../../api/client";
import { Deck } from "../../grid/deck";
import { preload } from "../../grid/frame";
import { Marks } from "../../grid/marks";
import type { Save } from "../../grid/saves";
import { GridView } from "../../grid/view";
import { SpeciesList } from "../../species/species";

export type Sheet = Schemas["Sheet"];
export type NamingAnswer = Schemas["SheetAnswersRequest"];
/** One name; two for "A or B"; none for a bad image. */
export type ChosenNames = readonly string[];
export type NamingMark = "selected" | ChosenNames;

export const BAD: ChosenNames = [];
export const wordsFor = (names: ChosenNames): string => names.join(" or ") || "Bad image";

/** One sheet, and the names given on it. */
export class NamingTurn {
  readonly id: number;
  readonly marks: Marks<NamingMark>;
  /** For every picture but the exceptions. */
  names: ChosenNames | null = null;
  /** The A of "A or B", while B is being chosen. */
  either: string | null = null;

  constructor(
    readonly sheet: Sheet,
    readonly preloaded: unknown = null,
  ) {
    this.id = sheet.id;
    this.marks = new Marks(sheet.crops.length);
  }

  get selected(): number[] {
    return this.marks.where("selected");
  }

  get complete(): boolean {
    const named = this.names !== null || !this.marks.where(undefined).length;
    return named && !this.selected.length && this.either === null;
  }

  /** How many pictures have not arrived, and are not marked bad. Nobody can vouch for those. */
  get missing(): number {
    const { crops } = this.sheet;
    return crops.filter(({ id }, place) => !this.marks.loaded.has(id) && this.marks.at(place) !== BAD).length;
  }

  offer(either: string | null): void {
    this.either = either;
    this.marks.emit();
  }

  /** Names the selected pictures, or with none selected, the cluster. */
  name(name: string): void {
    this.give([...new Set([this.either ?? name, name])]);
  }

  give(names: ChosenNames): void {
    if (this.selected.length) this.marks.set(this.selected, names);
    else {
      this.names = names;
      this.marks.gestures++;
    }
    this.offer(null);
  }

  answer(seconds: number): NamingAnswer {
    return {
      answer: this.names && { names: [...this.names] },
      exceptions: this.sheet.crops.flatMap(({ id }, place) => {
        const mark = this.marks.at(place);
        return mark === undefined || mark === "selected" ? [] : [{ crop: id, names: [...mark] }];
      }),
      clicks: this.marks.gestures + 1,
      seconds,
    };
  }
}

export interface NameProps {
  projectId: number;
  userId: number;
  questionnaireUrl: string;
  cropsUrl: string;
}

export type Taxon = Schemas["NameChoice"];
export const PILES = { clusters: "Clusters", doubtful: "Doubtful", blind: "Second opinions" };
type Pile = keyof typeof PILES;

export class Naming {
  readonly view = new GridView();
  readonly deck: Deck<NamingTurn, NamingAnswer>;
  readonly pile: Pile | null;
  state: Schemas["NamingState"] | null = null;
  keysShown = false;

  constructor(readonly props: NameProps) {
    const asked = new URLSearchParams(location.search).get("pile");
    this.pile = (Object.keys(PILES) as Pile[]).find((pile) => pile === asked) ?? null;
    this.deck = new Deck({
      name: `unsent naming ${props.projectId} ${props.userId}`,
      next: (skip, signal) => this.fetch(skip, signal),
      save: (save, signal) => this.save(save, signal),
    });
    void this.deck.start();
  }

  showKeys(shown: boolean): void {
    this.keysShown = shown;
    this.deck.emit();
  }

  taxon(name: string): Taxon | undefined {
    return this.state?.choices.find((taxon) => taxon.name.toLowerCase() === name.toLowerCase());
  }

  /** By scientific name, common name or synonym. With nothing typed, the sheet's suggestions lead. */
  search(query: string): Taxon[] {
    const all = this.state?.choices ?? [];
    const list = new SpeciesList(
      all.map((taxon, id) => ({
        id,
        name: taxon.name,
        commonName: [taxon.common_name, ...taxon.synonyms].join(" "),
        taxon,
      })),
    );
    const first = query ? [query] : (this.deck.current?.sheet.suggestions ?? []);
    const found = list.search(query).map(({ taxon }) => taxon);
    return [...new Set([...first.flatMap((name) => this.taxon(name) ?? []), ...found])];
  }

  /** Every picture on a sheet becomes gold, so any that are still below the edge are shown first. */
  submit(): void {
    const turn = this.deck.current;
    if (!turn?.complete) return;
    const { marks } = turn;
    this.view.zoom(false);
    if (marks.below) marks.moveTo(marks.seen + this.view.page - 1);
    else if (!turn.missing) void this.deck.submit(turn.answer(this.deck.seconds));
  }

  private async fetch(skip: number[], signal: AbortSignal): Promise<NamingTurn | null> {
    const { sheet, ...state } = await unwrap(
      api.POST("/api/projects/{project_id}/sheets/", {
        params: { path: { project_id: this.props.projectId } },
        body: { pile: this.pile, skip },
        signal,
      }),
    );
    this.state = state;
    return sheet && new NamingTurn(sheet, preload(sheet.crops.map(({ url }) => url)));
  }

  private async save({ screen, answer }: Save<NamingAnswer>, signal: AbortSignal): Promise<void> {
    const path = "/api/sheets/{sheet_id}/";
    const options = { params: { path: { sheet_id: screen } }, signal };
    this.state = answer
      ? await unwrap(api.PUT(path, { ...options, body: answer }))
      : await unwrap(api.DELETE(path, options));
  }
}
