import { api, type Schemas, unwrap } from "../api/client";
import { contourFromFlat, type Shape } from "../geometry";
import type { Coverage } from "../model";

/** One fish on one frame. */
export interface Mark extends Shape {
  frame: number;
  track: string;
  taxon: string | null;
}

export type BestMark = Mark & Pick<Schemas["BestObject"], "support" | "looked" | "confidence" | "sources">;

export interface Fish {
  key: string;
  /** Of the vote on its species. */
  taxonShare: number | null;
  spans: Coverage;
  /** Where somebody who looked did not mark it. */
  disputed: Coverage;
  /** Whether people gave it different names. */
  misnamed: boolean;
}

function shapeOf({ box: [x = 0, y = 0, w = 0, h = 0], contour }: Schemas["Keyframe"]): Shape {
  return { box: { x, y, w, h }, contour: contour ? contourFromFlat(contour) : null };
}

export async function loadMarks(id: number, start: number, stop: number): Promise<Mark[]> {
  const params = { path: { ground_truth_id: id }, query: { start, stop } };
  const { tracks } = await unwrap(api.GET("/api/ground-truths/{ground_truth_id}/objects/", { params }));
  return tracks.flatMap(({ key, taxon, objects }) =>
    objects.map((object) => ({ ...object, ...shapeOf(object), track: key, taxon })),
  );
}

export async function loadBestMarks(id: number, start: number, stop: number): Promise<BestMark[]> {
  const params = { path: { best_id: id }, query: { start, stop } };
  const { tracks } = await unwrap(api.GET("/api/best/{best_id}/objects/", { params }));
  return tracks.flatMap(({ key, taxon, objects }) =>
    objects.map((object) => ({ ...object, ...shapeOf(object), track: key, taxon })),
  );
}

const toCoverage = (pairs: number[][]): Coverage => pairs.map(([start = 0, stop = 0]) => [start, stop]);

/** Every fish, in order of arrival. */
export async function loadFish(id: number): Promise<Fish[]> {
  const fish: Fish[] = [];
  for (let page = 1; ; page++) {
    const params = { path: { best_id: id }, query: { page, page_size: 1000 } };
    const { results, next } = await unwrap(api.GET("/api/best/{best_id}/tracks/", { params }));
    for (const { key, taxon_share, spans, disputed } of results) {
      fish.push({
        key,
        taxonShare: taxon_share,
        spans: toCoverage(spans),
        disputed: toCoverage(disputed),
        misnamed: (taxon_share ?? 1) < 1,
      });
    }
    if (!next) return fish;
  }
}
