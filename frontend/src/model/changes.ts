import type { Box } from "../geometry";
import type { Coverage } from "./coverage";
import type { Track } from "./track";

/** Which fish the author set out to mark, and on which frames. `taxa` are the species meant by "listed". */
export interface Scope {
  readonly marking: "unstated" | "every" | "peaks" | "additions" | "pictures";
  readonly kind: "all" | "listed" | "identifiable";
  readonly taxa: readonly number[];
}

/** Null stands for a track that does not exist. */
export interface TrackChange {
  readonly key: string;
  readonly before: Track | null;
  readonly after: Track | null;
}

/** A fish, by where it was on some frames, so that it is found again after a split or a merge. */
export type Anchor = readonly { readonly frame: number; readonly box: Box }[];

export interface MarkedEvent {
  readonly key: string;
  readonly start: number;
  /** The frame after its last. */
  readonly stop: number;
  readonly label: string;
  readonly fish: readonly Anchor[];
}

export interface EventChange {
  readonly key: string;
  readonly before: MarkedEvent | null;
  readonly after: MarkedEvent | null;
}

/** One reversible edit. Undo applies its inverse, and autosave sends both alike. */
export interface ChangeSet {
  readonly tracks?: readonly TrackChange[];
  readonly events?: readonly EventChange[];
  readonly coverage?: { readonly add: Coverage; readonly remove: Coverage };
  readonly scope?: { readonly before: Scope; readonly after: Scope };
  /** A proposal turned down, or offered again. It is no part of the ground truth, and is saved apart. */
  readonly verdict?: { readonly lineage: string; readonly rejected: boolean };
}

export function invert({ tracks, events, coverage, scope, verdict }: ChangeSet): ChangeSet {
  return {
    tracks: tracks?.map(({ key, before, after }) => ({ key, before: after, after: before })),
    events: events?.map(({ key, before, after }) => ({ key, before: after, after: before })),
    coverage: coverage && { add: coverage.remove, remove: coverage.add },
    scope: scope && { before: scope.after, after: scope.before },
    verdict: verdict && { ...verdict, rejected: !verdict.rejected },
  };
}

/** An edit that cannot be made. The message is one line, written for the person who tried. */
export class EditError extends Error {}
