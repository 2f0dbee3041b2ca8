/** One page of the gallery, and what a person has done to it. It has no DOM and asks the server nothing. */

import type { Schemas } from "../../api/client";
import { Marks } from "../../grid/marks";

export type Tile = Schemas["GalleryTile"];
export type Stretch = Schemas["GalleryStretch"];
export type Answer = Schemas["GalleryAnswerRequest"];
type Verdict = Schemas["VerdictRequest"];

/** How a fish differs from what the machine proposed. */
export interface Correction {
  taxon?: number | null;
  /** Whether each frame of its loop is kept. */
  kept?: readonly boolean[];
  /** The place of the tile whose fish it is part of. */
  joins?: number;
}

/** A track that is no fish, or a stretch that is not vouched for. */
export const REJECTED = "rejected";
export type Mark = typeof REJECTED | Correction;

/** Two tracks that share more frames than this are two fish. */
const MOST_SHARED_FRAMES = 10;

export class GalleryPage {
  readonly marks: Marks<Mark>;
  /** The ids of the loops that could not be fetched. Nothing is said of those. */
  readonly failed = new Set<number>();
  /** The missed fish that were boxed on its stretches, oldest first. */
  drawn: Schemas["DrawnFish"][] = [];
  /** The tile that waits for the other piece of its fish. */
  joining: number | null = null;

  constructor(
    readonly id: number,
    readonly tiles: readonly Tile[] = [],
    readonly stretches: readonly Stretch[] = [],
  ) {
    const doubtful = tiles.flatMap(({ is_fish }, place) => (is_fish ? [] : [[place, REJECTED] as const]));
    this.marks = new Marks<Mark>(this.items.length, new Map(doubtful));
  }

  get items(): readonly (Tile | Stretch)[] {
    return this.tiles.length ? this.tiles : this.stretches;
  }

  get isLoading(): boolean {
    return this.items.some(({ id }) => !this.marks.loaded.has(id) && !this.failed.has(id));
  }

  isFish(place: number): boolean {
    return this.marks.at(place) !== REJECTED;
  }

  correctionAt(place: number): Correction {
    const mark = this.marks.at(place);
    return mark === undefined || mark === REJECTED ? {} : mark;
  }

  /** The first tile of the fish that this one shows. A piece whose first tile is rejected stands alone. */
  headOf(place: number): number {
    const { joins } = this.correctionAt(place);
    return joins !== undefined && this.isFish(joins) ? this.headOf(joins) : place;
  }

  taxonAt(place: number): number | null {
    const head = this.headOf(place);
    const { taxon } = this.correctionAt(head);
    return taxon === undefined ? (this.tiles[head]?.taxon ?? null) : taxon;
  }

  /** The first tile of each fish, by its species. */
  get groups(): Map<number | null, number[]> {
    const groups = new Map<number | null, number[]>();
    for (const place of this.tiles.keys())
      if (this.isFish(place) && this.headOf(place) === place)
        groups.set(this.taxonAt(place), [...(groups.get(this.taxonAt(place)) ?? []), place]);
    return groups;
  }

  /** Naming a rejected tile, like trimming one, says that it is a fish after all. */
  name(places: readonly number[], taxon: number | null): void {
    const changed = places.filter((place) => !this.isFish(place) || this.taxonAt(place) !== taxon);
    this.correct(changed.map((place) => [this.headOf(place), { taxon }]));
  }

  /** Keep the loop's frames from `first` to `last`, alone or beside those that are kept already. */
  keep(place: number, first: number, last: number, adding = false): void {
    const before = adding ? this.correctionAt(place).kept : undefined;
    const kept = this.tiles[place]?.loop.frames.map(
      (_, cell) => (cell >= first && cell <= last) || !!before?.[cell],
    );
    this.correct([[place, { kept: kept?.includes(false) ? kept : undefined }]]);
  }

  /** Why two tiles cannot be one fish, or nothing if they can. */
  obstacleToJoining(one: number, other: number): string {
    const piecesOf = (place: number) =>
      [...this.tiles.keys()].filter((each) => this.headOf(each) === this.headOf(place));
    if (this.headOf(one) === this.headOf(other)) return "Those are one fish already.";
    if (this.tiles[one]?.video !== this.tiles[other]?.video) return "Those two are in different videos.";
    const shared = (a: number[], b: number[]) =>
      Math.min(a[1] ?? 0, b[1] ?? 0) - Math.max(a[0] ?? 0, b[0] ?? 0);
    const [ours, theirs] = [one, other].map((place) =>
      piecesOf(place).flatMap((each) => this.keptFrames(each)),
    );
    const together = ours?.some((a) => theirs?.some((b) => shared(a, b) > MOST_SHARED_FRAMES));
    return together ? "Those two are in view at the same time, so they are two fish." : "";
  }

  /** The fish keeps the name of `first`, unless that has none. */
  join(first: number, piece: number): void {
    const head = this.headOf(first);
    const taxon = this.taxonAt(first) ?? this.taxonAt(piece);
    this.correct([
      [head, { taxon, joins: undefined }],
      [this.headOf(piece), { joins: head }],
    ]);
  }

  answer(): Answer {
    const isSeen = ({ id }: Tile | Stretch) => !this.failed.has(id);
    return {
      verdicts: this.tiles.flatMap((tile, place) => (isSeen(tile) ? this.verdict(tile, place) : [])),
      incomplete: this.stretches.filter((_, place) => this.marks.at(place)).map(({ id }) => id),
      skip_unlisted_taxa: true,
      searched: this.stretches.filter(isSeen).map(({ id }) => id),
    };
  }

  private verdict(tile: Tile, place: number): Verdict {
    if (!this.isFish(place)) return { tile: tile.id, is_fish: false };
    const head = this.headOf(place);
    return {
      tile: tile.id,
      is_fish: true,
      taxon: this.taxonAt(place),
      keep: this.correctionAt(place).kept && this.keptFrames(place),
      joins: head === place ? undefined : this.tiles[head]?.id,
    };
  }

  /** The first and last frame of each part that is kept. */
  private keptFrames(place: number): number[][] {
    const { kept } = this.correctionAt(place);
    const runs: number[][] = [];
    for (const [cell, frame] of this.tiles[place]?.loop.frames.entries() ?? []) {
      if (kept && !kept[cell]) continue;
      const goesOn = cell > 0 && (!kept || kept[cell - 1]);
      runs.push([(goesOn ? runs.pop()?.[0] : undefined) ?? frame, frame]);
    }
    return runs;
  }

  private correct(changes: [place: number, change: Correction][]): void {
    this.marks.setEach(changes.map(([place, change]) => [place, { ...this.correctionAt(place), ...change }]));
  }
}
