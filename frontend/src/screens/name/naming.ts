import { api, type Schemas, unwrap } from "../../api/client";
import { Deck } from "../../grid/deck";
import { preload } from "../../grid/frame";
import type { Save } from "../../grid/saves";
import { GridView } from "../../grid/view";
import { SpeciesList } from "../../species/species";
import { type Answer, Turn } from "./turn";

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
  readonly deck: Deck<Turn, Answer>;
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

  private async fetch(skip: number[], signal: AbortSignal): Promise<Turn | null> {
    const { sheet, ...state } = await unwrap(
      api.POST("/api/projects/{project_id}/sheets/", {
        params: { path: { project_id: this.props.projectId } },
        body: { pile: this.pile, skip },
        signal,
      }),
    );
    this.state = state;
    return sheet && new Turn(sheet, preload(sheet.crops.map(({ url }) => url)));
  }

  private async save({ screen, answer }: Save<Answer>, signal: AbortSignal): Promise<void> {
    const path = "/api/sheets/{sheet_id}/";
    const options = { params: { path: { sheet_id: screen } }, signal };
    this.state = answer
      ? await unwrap(api.PUT(path, { ...options, body: answer }))
      : await unwrap(api.DELETE(path, options));
  }
}
