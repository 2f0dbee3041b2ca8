/** The model as the API writes it. docs/use/api.md describes the protocol. */
import type { Schemas } from "../api/client";
import { type Box, type Contour, contourFromFlat, flatten } from "../geometry";
import type { ChangeSet, Coverage, Keyframe, MarkedEvent, Scope, Track, TrackChange } from "../model";

export type WireKeyframe = Schemas["Keyframe"];
export type WireTrack = Schemas["Track"];
export type TrackPage = Schemas["TrackPage"];
export type WireEvent = Schemas["MarkedEvent"];
export type EventList = Schemas["EditorEvents"];
export type TrackEdit = Schemas["TrackEditRequest"];
export type Edit = Schemas["EditRequest"];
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

export function readTrack({ conflict_of, keyframes, ...rest }: WireTrack): Track {
  return { ...rest, conflictOf: conflict_of, keyframes: keyframes.map(readKeyframe) };
}

function writeKeyframe(keyframe: Keyframe): WireKeyframe {
  const { frame, box, contour, outside, occluded, origin, certainty, count, attributes } = keyframe;
  const shape = { box: writeBox(box), contour: contour && flatten(contour) };
  return { frame, ...shape, outside, occluded, origin, certainty, count, attributes };
}

export const readEvent = ({ fish, ...rest }: WireEvent): MarkedEvent => ({
  ...rest,
  fish: fish.map(({ frames, boxes }) => frames.map((frame, i) => ({ frame, box: readBox(boxes[i] ?? []) }))),
});

const writeEvent = ({ fish, ...rest }: MarkedEvent): WireEvent => ({
  ...rest,
  fish: fish.map((anchor) => ({
    frames: anchor.map(({ frame }) => frame),
    boxes: anchor.map(({ box }) => writeBox(box)),
  })),
});

/** Only what differs is sent, so that moving one box costs the same in a long track as in a short one. */
function writeTrack({ key, before, after }: TrackChange): TrackEdit {
  if (!after) return { key, delete: true };
  const edit: TrackEdit = { key };
  if (before?.taxon !== after.taxon) edit.taxon = after.taxon;
  if (before?.attributes !== after.attributes) edit.attributes = after.attributes;
  if (before?.lineage !== after.lineage) edit.lineage = after.lineage;
  if (before?.conflictOf !== after.conflictOf) edit.conflict_of = after.conflictOf;
  const old = new Map(before?.keyframes.map((keyframe) => [keyframe.frame, keyframe]));
  edit.put = after.keyframes.filter((keyframe) => old.get(keyframe.frame) !== keyframe).map(writeKeyframe);
  for (const { frame } of after.keyframes) old.delete(frame);
  edit.remove = [...old.keys()];
  return edit;
}

/** Far below the server's limit on a request, and quick to send on a poor connection. */
export const REQUEST_CHARACTERS = 500_000;

function inParts({ put = [], remove = [], ...fields }: TrackEdit): TrackEdit[] {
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
  return parts.map((part, i) => ({ ...fields, put: part, remove: i === parts.length - 1 ? remove : [] }));
}

/** One edit, or several for a change too large for one request. Those add before they take away. */
export function writeChange({ tracks = [], events, coverage, scope }: ChangeSet): EditBody[] {
  const rest = {
    cover: writeRanges(coverage?.add),
    uncover: writeRanges(coverage?.remove),
    scope: scope?.after.kind,
    marking: scope?.after.marking,
    scope_taxa: scope?.after.taxa.slice(),
    put_events: events?.flatMap(({ after }) => (after ? writeEvent(after) : [])),
    remove_events: events?.flatMap(({ key, after }) => (after ? [] : key)),
  };
  const edits = tracks.map(writeTrack);
  if (JSON.stringify(edits).length <= REQUEST_CHARACTERS) return [{ ...rest, tracks: edits }];
  const takesAway = (edit: TrackEdit) => Number(Boolean(edit.delete || edit.remove?.length));
  const parts = edits.sort((a, b) => takesAway(a) - takesAway(b)).flatMap(inParts);
  return parts.map((part, i) => ({ ...(i === 0 && rest), tracks: [part] }));
}
