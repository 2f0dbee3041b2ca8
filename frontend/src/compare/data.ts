import { api, type Schemas, unwrap } from "../api/client";
import { everyPage } from "../api/pages";
import { contourFromFlat, type Shape } from "../geometry";
import { type Coverage, subtract } from "../model";
import { readBox, readRanges } from "../sync/wire";
import type { Emitter } from "../ui/emitter";
import { FrameCache } from "./frame-cache";
import { numberFish } from "./numbers";

/** One fish on one frame. */
export interface Mark extends Shape, Pick<Schemas["Keyframe"], "count" | "occluded" | "attributes"> {
  frame: number;
  track: string;
  taxon: string | null;
  fishAttributes?: Schemas["WindowTrack"]["attributes"];
}

export type BestMark = Mark &
  Pick<Schemas["BestObject"], "support" | "looked" | "confidence" | "sources" | "ruled">;

export interface Fish {
  key: string;
  /** What to call it by. */
  number: number;
  sources: readonly Schemas["NumberedSource"][];
  /** Of the vote on its species. */
  taxonShare: number | null;
  spans: Coverage;
  /** Where somebody who looked did not mark it. */
  disputed: Coverage;
  /** Whether people gave it different names, and no expert has ruled on it. */
  misnamed: boolean;
  /** Where people's counts, occlusion or attributes differ. */
  detailsDiffer: Coverage;
}

function shapeOf({ box, contour }: Schemas["Keyframe"]): Shape {
  return { box: readBox(box), contour: contour ? contourFromFlat(contour) : null };
}

/** The objects of some tracks, as the API writes them. */
export function toMarks<Extra extends Schemas["Keyframe"]>(
  tracks: readonly (Omit<Schemas["WindowTrack"], "objects"> & { objects: Extra[] })[],
): (Omit<Extra, keyof Shape> & Mark)[] {
  return tracks.flatMap(({ key, taxon, attributes: fishAttributes, objects }) =>
    objects.map((object) => ({ ...object, ...shapeOf(object), track: key, taxon, fishAttributes })),
  );
}

export async function loadMarks(id: number, start: number, stop: number): Promise<Mark[]> {
  const params = { path: { ground_truth_id: id }, query: { start, stop } };
  const { tracks } = await unwrap(api.GET("/api/ground-truths/{ground_truth_id}/objects/", { params }));
  return toMarks(tracks);
}

async function loadBestMarks(id: number, start: number, stop: number): Promise<BestMark[]> {
  const params = { path: { best_id: id }, query: { start, stop } };
  const { tracks } = await unwrap(api.GET("/api/best/{best_id}/objects/", { params }));
  return toMarks(tracks);
}

export const bestMarks = (id: number, frameCount: number, changed: Emitter): FrameCache<BestMark> =>
  new FrameCache((start, stop) => loadBestMarks(id, start, stop), frameCount, changed);

/** The kept versions of a video's best ground truth, the current one first. */
export function loadVersions(video: number): Promise<Schemas["BestGroundTruth"][]> {
  return everyPage((query) =>
    api.GET("/api/videos/{video_id}/best/", { params: { path: { video_id: video }, query } }),
  );
}

/** Every fish, in order of arrival. */
export async function loadFish(id: number): Promise<Fish[]> {
  const tracks = await everyPage((query) =>
    api.GET("/api/best/{best_id}/tracks/", { params: { path: { best_id: id }, query } }),
  );
  const numbers = numberFish(tracks.map(({ sources }) => sources));
  return tracks.map(({ key, sources, taxon_share, spans, disputed, ruled, fields_differ }, index) => ({
    key,
    number: numbers[index] as number,
    sources,
    taxonShare: taxon_share,
    spans: readRanges(spans),
    disputed: readRanges(disputed),
    misnamed: (taxon_share ?? 1) < 1 && !ruled.length,
    detailsDiffer: subtract(readRanges(fields_differ), readRanges(ruled)),
  }));
}
