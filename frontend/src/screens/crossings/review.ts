/** Pages of crossings to review, one after another. */

import { api, type Schemas, unwrap } from "../../api/client";
import { Deck } from "../../grid/deck";
import { Marks } from "../../grid/marks";
import type { Save } from "../../grid/saves";
import { GridView } from "../../grid/view";
import { Playback } from "../../loops/playback";
import type { CountingLine } from "../../passage/line";
import { Species, type Taxon } from "../../species/species";

export interface ReviewProps {
  videoId: number;
  userId: number;
  name: string;
  line: CountingLine;
  taxa: Taxon[];
  byMachine: boolean;
  again: boolean;
  backUrl: string;
}

export type Tile = Schemas["CrossingTile"];
type Answer = Omit<Schemas["CrossingReviewRequest"], "page">;
export const REJECTED = "rejected";
export type Mark = typeof REJECTED | { taxon: number | null };

/** Nobody has looked at a page in less time, so an Enter that comes sooner is the last one's echo. */
const SHORTEST_LOOK_SECONDS = 0.7;
const PATH = "/api/videos/{video_id}/passage/crossings/";

export class CrossingPage {
  readonly id = Date.now() * 1000 + Math.floor(Math.random() * 1000);
  readonly marks: Marks<Mark>;
  /** The places whose pictures will never come. */
  readonly failed = new Set<number>();
  answered = false;

  constructor(
    readonly tiles: Tile[],
    readonly waiting = 0,
  ) {
    const rejected = tiles.flatMap((tile, place) => (tile.rejected ? [[place, REJECTED] as const] : []));
    this.marks = new Marks<Mark>(tiles.length, new Map(rejected));
  }

  get isLoading(): boolean {
    return this.marks.loaded.size + this.failed.size < this.tiles.length;
  }

  taxonAt(place: number): number | null {
    const mark = this.marks.at(place);
    return mark && mark !== REJECTED ? mark.taxon : (this.tiles[place]?.taxon ?? null);
  }

  /** Nobody has judged a crossing whose picture did not come. */
  get verdicts(): Answer["verdicts"] {
    return this.tiles
      .map(({ key }, place) => ({
        key,
        rejected: this.marks.settledAt(place) === REJECTED,
        taxon: this.taxonAt(place),
      }))
      .filter((_, place) => this.marks.loaded.has(place));
  }

  settle(place: number, loaded: boolean): void {
    if (loaded) this.marks.arrive(place);
    else this.failed.add(place);
    this.marks.emit();
  }
}

export class CrossingReview {
  readonly playback = new Playback();
  readonly view = new GridView("crossing size", 1.6, 1.05);
  readonly species: Species;
  readonly deck: Deck<CrossingPage, Answer>;
  private readonly dealt: CrossingPage[] = [];

  constructor(readonly props: ReviewProps) {
    this.species = new Species(props.taxa, props.userId);
    this.deck = new Deck({
      name: `unsent crossing verdicts ${props.videoId} ${props.userId}`,
      next: (holding, signal) => this.deal(holding, signal),
      save: (save, signal) => this.save(save, signal),
    });
    void this.deck.start();
  }

  /** People vouch only for what they saw, so tiles that are still below the edge are shown first. */
  confirm(): void {
    const page = this.deck.current;
    if (!page || page.isLoading || this.deck.seconds < SHORTEST_LOOK_SECONDS) return;
    this.view.zoom(false);
    if (page.marks.below) page.marks.moveTo(page.marks.seen + this.view.page - 1);
    else {
      page.answered = true;
      void this.deck.submit({ by_machine: this.props.byMachine, verdicts: page.verdicts });
    }
  }

  private async deal(holding: number[], signal: AbortSignal): Promise<CrossingPage | null> {
    const skipped = this.dealt.find(({ id, answered }) => !answered && !holding.includes(id));
    if (skipped) return skipped;
    const { videoId, byMachine, again } = this.props;
    const query = { by_machine: byMachine, again, after: this.dealt.at(-1)?.tiles.at(-1)?.key };
    const { tiles, waiting } = await unwrap(
      api.GET(PATH, { params: { path: { video_id: videoId }, query }, signal }),
    );
    if (!tiles.length) return null;
    const page = new CrossingPage(tiles, waiting);
    this.dealt.push(page);
    return page;
  }

  private async save({ screen: page, answer }: Save<Answer>, signal: AbortSignal): Promise<void> {
    const path = { video_id: this.props.videoId };
    if (answer) await unwrap(api.POST(PATH, { params: { path }, body: { ...answer, page }, signal }));
    else await unwrap(api.DELETE(PATH, { params: { path, query: { page } }, signal }));
    for (const each of this.dealt) if (each.id === page) each.answered = answer !== null;
  }
}
