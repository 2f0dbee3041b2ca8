/**
 * What must be on the server, judged only from what was done in the tabs.
 *
 * Everything that the simulated person makes is a mark that no other thing equals: a sighting has an x of its
 * own, and a note or an event's label a number of its own.
 */
import { type ChangeSet, fishConflicts, type MarkedEvent, Origin, type Store, type Track } from "../../model";

export const sightingsOf = (track: Track | null): string[] =>
  (track?.keyframes ?? [])
    .filter(({ outside, origin }) => !outside && origin !== Origin.interpolated)
    .map(({ box }) => `sighting ${box.x}`);

const trackMarks = (track: Track | null) => [
  ...sightingsOf(track),
  ...Object.values(track?.attributes ?? {}).map((note) => `note ${note}`),
];

const eventMarks = (event: MarkedEvent | null) => (event ? [`event ${event.label}`] : []);

const frameMarks = (ranges: ChangeSet["watched"] = []) =>
  ranges.flatMap(([start, stop]) => Array.from({ length: stop - start }, (_, i) => `frame ${start + i}`));

export const marksIn = (store: Store): string[] => [
  ...store.tracks().flatMap(trackMarks),
  ...store.events.flatMap(eventMarks),
  ...[...store.rejected].map((lineage) => `rejection ${lineage}`),
  ...frameMarks(store.coverage),
];

/** The marks on one side of a change. */
function marksOn(side: "before" | "after", { tracks = [], events = [], ...rest }: ChangeSet): string[] {
  const { verdict, coverage, watched } = rest;
  return [
    ...tracks.flatMap((change) => trackMarks(change[side])),
    ...events.flatMap((change) => eventMarks(change[side])),
    ...(verdict?.rejected === (side === "after") ? [`rejection ${verdict.lineage}`] : []),
    ...frameMarks(side === "after" ? (coverage?.add ?? watched) : coverage?.remove),
  ];
}

export class Ledger {
  readonly refusals: string[] = [];
  /** The sightings of conflicts that the person has settled or edited while other edits were on their way. */
  readonly arbitrated = new Set<string>();
  private readonly timesMade = new Map<string, number>();
  private readonly removed = new Set<string>();
  private count = 0;

  /** A number that has not been used. */
  unique(): number {
    return ++this.count;
  }

  watch(store: Store): void {
    let conflicts = fishConflicts(store);
    store.subscribe(() => {
      conflicts = fishConflicts(store);
    });
    store.onEdit((change) => {
      const [before, after] = [marksOn("before", change), marksOn("after", change)];
      for (const mark of before) if (!after.includes(mark)) this.removed.add(mark);
      for (const mark of after)
        if (!before.includes(mark)) this.timesMade.set(mark, (this.timesMade.get(mark) ?? 0) + 1);
      // Undo can bring back a conflict that was settled.
      for (const { after: track } of change.tracks ?? [])
        if (track?.conflictOf) for (const mark of sightingsOf(track)) this.arbitrated.add(mark);
      for (const involved of conflicts.map(({ first, second }) => [...first, ...second]))
        if (involved.some(({ key }) => change.tracks?.some((each) => each.key === key)))
          for (const mark of involved.flatMap(sightingsOf)) this.arbitrated.add(mark);
    });
  }

  /** Made in some tab, and taken away in none. */
  get wanted(): string[] {
    return [...this.timesMade.keys()].filter((mark) => !this.removed.has(mark));
  }

  /** Made once and then taken away. */
  isUnwanted(mark: string): boolean {
    return this.removed.has(mark) && this.timesMade.get(mark) === 1 && !this.arbitrated.has(mark);
  }

  /** Begin again from what everybody agrees on. */
  restart(store: Store): void {
    for (const record of [this.arbitrated, this.timesMade, this.removed]) record.clear();
    for (const mark of marksIn(store)) this.timesMade.set(mark, 1);
    const sightings = store.tracks().flatMap(sightingsOf);
    for (const mark of repeatsIn(sightings)) this.arbitrated.add(mark);
  }
}

export const repeatsIn = (marks: string[]): string[] => marks.filter((mark, i) => marks.indexOf(mark) < i);
