/** Edits as reversible change sets, and the undo history that is made of them. */
import type { Box } from "../geometry";
import type { Coverage } from "./coverage";
import type { Track } from "./track";

/** Which fish the author set out to mark, and on which frames. `taxa` are the species meant by "listed". */
export interface Scope {
  readonly marking: "unstated" | "every" | "peaks" | "frames" | "additions" | "pictures";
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
  /** As a track's. */
  readonly conflictOf?: string;
}

export interface EventChange {
  readonly key: string;
  readonly before: MarkedEvent | null;
  readonly after: MarkedEvent | null;
}

/** Seconds on the deployment's clock or, with `frame`, from that frame of this video. Null is no limit. */
export interface PeriodTimes {
  readonly start: number | null;
  readonly end: number | null;
  readonly frame?: number;
}

/** Null stands for a period that does not exist. */
export interface PeriodChange {
  readonly name: string;
  readonly before: PeriodTimes | null;
  readonly after: PeriodTimes | null;
  /** How many periods there are before it, by which the server tells that someone has changed them. */
  readonly known: number;
}

export const periodCountAfter = ({ known, before, after }: PeriodChange): number =>
  known + Number(after !== null) - Number(before !== null);

/** One reversible edit. Undo applies its inverse, and autosave sends both alike. */
export interface ChangeSet {
  readonly tracks?: readonly TrackChange[];
  readonly events?: readonly EventChange[];
  readonly coverage?: { readonly add: Coverage; readonly remove: Coverage };
  readonly scope?: { readonly before: Scope; readonly after: Scope };
  /** Frames that were shown. They count as looked at, but submitted work stays submitted. */
  readonly watched?: Coverage;
  /** A proposal turned down, or offered again. */
  readonly verdict?: { readonly lineage: string; readonly rejected: boolean };
  /** A period belongs to the deployment, and not to the ground truth. */
  readonly period?: PeriodChange;
}

export function invert({ tracks, events, coverage, scope, verdict, period }: ChangeSet): ChangeSet {
  return {
    tracks: tracks?.map(({ key, before, after }) => ({ key, before: after, after: before })),
    events: events?.map(({ key, before, after }) => ({ key, before: after, after: before })),
    coverage: coverage && { add: coverage.remove, remove: coverage.add },
    scope: scope && { before: scope.after, after: scope.before },
    verdict: verdict && { ...verdict, rejected: !verdict.rejected },
    period: period && {
      ...period,
      before: period.after,
      after: period.before,
      known: periodCountAfter(period),
    },
  };
}

/** An edit that cannot be made. The message is one line, written for the person who tried. */
export class EditError extends Error {}

const MAX_STEPS = 300;

/** What one gesture did, in order. */
export interface UndoStep {
  readonly label: string;
  changes: readonly ChangeSet[];
}

export const reverseStep = ({ label, changes }: UndoStep): UndoStep => ({
  label,
  changes: changes.map(invert).reverse(),
});

export class History {
  done: UndoStep[] = [];
  undone: UndoStep[] = [];

  record(step: UndoStep): void {
    this.done = [...this.done.slice(1 - MAX_STEPS), step];
    this.undone = [];
  }

  /** Rewrite history as if `step` had also done `edit` to a track, so that later steps undo without losing it. */
  amend(step: UndoStep, key: string, edit: (track: Track) => Track): void {
    const edited = (track: Track | null) => track && edit(track);
    for (const later of [...this.done.slice(this.done.indexOf(step)), ...this.undone])
      later.changes = later.changes.map((change) => ({
        ...change,
        tracks: change.tracks?.map((one) =>
          one.key === key
            ? { key, before: later === step ? one.before : edited(one.before), after: edited(one.after) }
            : one,
        ),
      }));
  }

  /** Drop the steps that would overwrite what another tab did to these tracks and events. */
  forget(keys: readonly string[]): void {
    this.done = without(this.done, keys);
    this.undone = without(this.undone, keys);
  }
}

function without(steps: UndoStep[], keys: readonly string[]): UndoStep[] {
  const stale = new Set(keys);
  const kept = steps.toReversed().filter(({ changes }) => {
    const touched = changes.flatMap(({ tracks = [], events = [] }) =>
      [...tracks, ...events].map(({ key }) => key),
    );
    if (!touched.some((key) => stale.has(key))) return true;
    // The steps beneath a dropped one no longer start from what is there.
    for (const key of touched) stale.add(key);
    return false;
  });
  return kept.reverse();
}
