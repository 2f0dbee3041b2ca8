/** The model as the API writes it. docs/api.md describes the protocol. */
import { type Contour, contourFromFlat, flatten } from "../geometry";
import type { Attributes, ChangeSet, Coverage, Keyframe, Origin, Scope, Track, TrackChange } from "../model";

export interface WireKeyframe {
  frame: number;
  box: number[];
  contour?: number[] | null;
  outside?: boolean;
  occluded?: boolean;
  origin?: Origin;
  certainty?: number | null;
  count?: number;
  attributes?: Attributes | null;
}

export interface WireTrack {
  key: string;
  taxon: number | null;
  attributes: Attributes;
  lineage: string;
  conflict_of: string;
  keyframes: WireKeyframe[];
}

export interface TrackEdit extends Partial<Omit<WireTrack, "keyframes">> {
  key: string;
  delete?: boolean;
  put?: WireKeyframe[];
  remove?: number[];
}

export interface EditBody {
  tracks?: TrackEdit[];
  cover?: Coverage;
  uncover?: Coverage;
  scope?: Scope["kind"];
  scope_taxa?: readonly number[];
}

export interface Edit extends EditBody {
  sequence: number;
  base_revision: number;
}

export interface Summary {
  created_at: string;
  frame_count: number;
  editable: boolean;
  revision: number;
  state: "draft" | "submitted";
  submitted_revision: number | null;
  shared: boolean;
  coverage: Coverage;
  scope: Scope["kind"];
  scope_taxa: readonly number[];
}

export interface TrackPage {
  tracks: WireTrack[];
  deleted: string[];
  next: string | null;
  complete_until: number;
}

export const scopeOf = (summary: Summary): Scope => ({ kind: summary.scope, taxa: summary.scope_taxa });

function readKeyframe(wire: WireKeyframe): Keyframe {
  const [x = 0, y = 0, w = 0, h = 0] = wire.box;
  const keyframe: Keyframe = {
    frame: wire.frame,
    box: { x, y, w, h },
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
  const shape = { box: [box.x, box.y, box.w, box.h], contour: contour && flatten(contour) };
  return { frame, ...shape, outside, occluded, origin, certainty, count, attributes };
}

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
export function writeChange({ tracks = [], coverage, scope }: ChangeSet): EditBody[] {
  const rest = {
    cover: coverage?.add,
    uncover: coverage?.remove,
    scope: scope?.after.kind,
    scope_taxa: scope?.after.taxa,
  };
  const edits = tracks.map(writeTrack);
  if (JSON.stringify(edits).length <= REQUEST_CHARACTERS) return [{ ...rest, tracks: edits }];
  const takesAway = (edit: TrackEdit) => Number(Boolean(edit.delete || edit.remove?.length));
  const parts = edits.sort((a, b) => takesAway(a) - takesAway(b)).flatMap(inParts);
  return parts.map((part, i) => ({ ...(i === 0 && rest), tracks: [part] }));
}
