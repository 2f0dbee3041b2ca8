/** The model as the API writes it. docs/use/api.md describes the protocol. */
import type { Schemas } from "../api/client";
import { type Box, type Contour, contourFromFlat, flatten } from "../geometry";
import type { ChangeSet, Coverage, Keyframe, MarkedEvent, Scope, Sides, Track, TrackChange } from "../model";

export type WireKeyframe = Schemas["Keyframe"];
export type WireTrack = Schemas["Track"];
export type TrackPage = Schemas["TrackPage"];
export type WireEvent = Schemas["MarkedEvent"];
export type EventList = Schemas["EditorEvents"];
export type TrackEdit = Schemas["TrackEditRequest"];
export type Edit = Schemas["EditRequest"];
export type EditResult = Schemas["EditResult"];
export type EditBody = Omit<Edit, "sequence" | "base_revision">;
export type Summary = Omit<
  Schemas["GroundTruth"],
  "id" | "video" | "author" | "author_label" | "kind" | "name" | "derived_from" | "gold" | "updated_at"
>;

export const readRanges = (pairs: number[][] = []): Coverage =>
  pairs.map(([start = 0, stop = 0]) => [start, stop]);
export const writeRanges = (coverage: Coverage = []): number[][] => coverage.map((range) => [...range]);

export const scopeOf = (summary: Summary): Scope => ({
  kind: summary.scope,
  taxa: summary.scope_taxa,
  marking: summary.marking,
});

export const readBox = ([x = 0, y = 0, w = 0, h = 0]: readonly number[]): Box => ({ x, y, w, h });
export const writeBox = ({ x, y, w, h }: Box): number[] => [x, y, w, h];

function readKeyframe(wire: WireKeyframe): Keyframe {
  const keyframe: Keyframe = {
    frame: wire.frame,
    box: readBox(wire.box),
    contour: null,
    outside: wire.outside ?? false,
    occluded: wire.occluded ?? false,
    origin: wire.origin ?? 0,
    certainty: wire.certainty ?? null,
    count: wire.count ?? 1,
    attributes: wire.attributes ?? null,
  };
  const flat = wire.contour;
  if (!flat) return keyframe;
  // Most of a long video's contours are never shown, and as points they take several times the memory.
  let contour: Contour | undefined;
  return Object.defineProperty(keyframe, "contour", { get: () => (contour ??= contourFromFlat(flat)) });
}

export function readTrack({
  key,
  taxon,
  attributes,
  lineage,
  conflict_of,
  sides,
  keyframes,
}: Omit<WireTrack, "number" | "client" | "sides"> & { sides?: string[][] | null }): Track {
  const conflict = { conflictOf: conflict_of, sides: (sides as Sides | null) ?? undefined };
  return { key, taxon, attributes, lineage, ...conflict, keyframes: keyframes.map(readKeyframe) };
}

function writeKeyframe(keyframe: Keyframe): WireKeyframe {
  const { frame, box, contour, outside, occluded, origin, certainty, count, attributes } = keyframe;
  const shape = { box: writeBox(box), contour: contour && flatten(contour) };
  return { frame, ...shape, outside, occluded, origin, certainty, count, attributes };
}

export const readEvent = ({ fish, conflict_of, ...rest }: WireEvent): MarkedEvent => ({
  ...rest,
  conflictOf: conflict_of,
  fish: fish.map(({ frames, boxes }) => frames.map((frame, i) => ({ frame, box: readBox(boxes[i] ?? []) }))),
});

const writeEvent = ({ fish, conflictOf, ...rest }: MarkedEvent): WireEvent => ({
  ...rest,
  conflict_of: conflictOf,
  fish: fish.map((anchor) => ({
    frames: anchor.map(({ frame }) => frame),
    boxes: anchor.map(({ box }) => writeBox(box)),
  })),
});

/** Only what differs is sent, so that moving one box costs the same in a long track as in a short one. */
function writeTrack({ key, before, after }: TrackChange, number: number): TrackEdit {
  if (!after) return { key, delete: true };
  const edit: TrackEdit = before ? { key } : { key, whole: true, number };
  if (before?.taxon !== after.taxon) edit.taxon = after.taxon;
  if (before?.attributes !== after.attributes) edit.attributes = after.attributes;
  if (before?.lineage !== after.lineage) edit.lineage = after.lineage;
  if ((before?.conflictOf ?? "") !== after.conflictOf) edit.conflict_of = after.conflictOf;
  if (after.conflictOf && before?.sides !== after.sides) edit.sides = after.sides?.map((keys) => [...keys]);
  const old = new Map(before?.keyframes.map((keyframe) => [keyframe.frame, keyframe]));
  edit.put = after.keyframes.filter((keyframe) => old.get(keyframe.frame) !== keyframe).map(writeKeyframe);
  for (const { frame } of after.keyframes) old.delete(frame);
  edit.remove = [...old.keys()];
  return edit;
}

/** Far below the server's limit on a request, and quick to send on a poor connection. */
export const REQUEST_CHARACTERS = 500_000;

function inParts({ put = [], remove = [], whole, ...fields }: TrackEdit): TrackEdit[] {
  const parts: WireKeyframe[][] = [[]];
  let size = 0;
  for (const keyframe of put) {
    if (size > REQUEST_CHARACTERS) {
      parts.push([]);
      size = 0;
    }
    parts.at(-1)?.push(keyframe);
    size += JSON.stringify(keyframe).length;
  }
  return parts.map((part, i) => ({
    ...fields,
    whole: whole && i === 0,
    put: part,
    remove: i === parts.length - 1 ? remove : [],
  }));
}

/** Whether sightings pass between tracks, as in a split or a merge. Settling a conflict moves none. */
function movesSightings(tracks: readonly TrackChange[]): boolean {
  const kept = tracks.filter(({ before, after }) => before && after && before.keyframes !== after.keyframes);
  return kept.length > 0 && tracks.some(({ before, after }) => !before || !after);
}

/** Only what differs is sent, so that two tabs can each change a different part. */
function writeScope({ before, after }: NonNullable<ChangeSet["scope"]>): EditBody {
  const isSameScope = before.kind === after.kind && `${before.taxa}` === `${after.taxa}`;
  return {
    ...(!isSameScope && { scope: after.kind, scope_taxa: [...after.taxa] }),
    ...(before.marking !== after.marking && { marking: after.marking }),
  };
}

/** One edit, or several for a change too large for one request. Those add before they take away. */
export function writeChange(
  { tracks = [], events, coverage, scope, verdict, period }: ChangeSet,
  numberOf: (key: string) => number,
): EditBody[] {
  const together = movesSightings(tracks);
  const rest: EditBody = {
    together,
    cover: writeRanges(coverage?.add),
    uncover: writeRanges(coverage?.remove),
    ...(scope && writeScope(scope)),
    put_events: events?.flatMap(({ after }) => (after ? writeEvent(after) : [])),
    remove_events: events?.flatMap(({ key, after }) => (after ? [] : key)),
    events_before: events?.flatMap(({ before }) => (before ? writeEvent(before) : [])),
    ...(verdict && { [verdict.rejected ? "reject" : "restore"]: [verdict.lineage] }),
    period,
  };
  const edits = tracks.map((change) => writeTrack(change, numberOf(change.key)));
  if (JSON.stringify(edits).length <= REQUEST_CHARACTERS) return [{ ...rest, tracks: edits }];
  const takesAway = (edit: TrackEdit) => Number(Boolean(edit.delete || edit.remove?.length));
  const parts = edits.sort((a, b) => takesAway(a) - takesAway(b)).flatMap(inParts);
  // The first part names the other tracks of a split or a merge, so that a conflict takes in all of them.
  const others = tracks.filter(({ key, before }) => together && before && key !== parts[0]?.key);
  return parts.map((part, i) =>
    i === 0 ? { ...rest, tracks: [part, ...others.map(({ key }) => ({ key }))] } : { tracks: [part] },
  );
}
