import { api, type Schemas, unwrap } from "../../api/client";
import { everyPage } from "../../api/pages";
import { loadVersions, type Mark, toMarks } from "../../compare/data";

export type Dispute = Schemas["Dispute"];
export type Gold = Schemas["GoldStretch"];
export type ByFrame = Map<number, Mark[]>;

/** What one person who looked made of the fish. */
export type Version = Omit<Schemas["PersonsVersion"], "tracks"> & { marks: ByFrame };

export interface Evidence {
  fused: ByFrame;
  versions: Version[];
}

function byFrame(tracks: Schemas["WindowTrack"][]): ByFrame {
  const frames: ByFrame = new Map();
  for (const mark of toMarks(tracks)) frames.set(mark.frame, [...(frames.get(mark.frame) ?? []), mark]);
  return frames;
}

export async function loadEvidence({ video, key }: Dispute): Promise<Evidence> {
  const params = { path: { video_id: video, dispute_key: key } };
  const { fused, people } = await unwrap(
    api.GET("/api/videos/{video_id}/disputes/{dispute_key}/", { params }),
  );
  return {
    fused: byFrame([fused]),
    versions: people.map(({ tracks, ...person }) => ({ ...person, marks: byFrame(tracks) })),
  };
}

/** The current version's id, its disputes, worst first, and the gold stretches. */
export async function loadVideo(video: number) {
  const path = { video_id: video };
  const [versions, disputes, gold] = await Promise.all([
    loadVersions(video),
    everyPage((query) => api.GET("/api/videos/{video_id}/disputes/", { params: { path, query } })),
    everyPage((query) => api.GET("/api/videos/{video_id}/gold/", { params: { path, query } })),
  ]);
  return { bestId: versions[0]?.id, disputes, gold };
}

export function markGold(video: number, body: Schemas["NewGoldStretchRequest"]): Promise<Gold> {
  return unwrap(api.POST("/api/videos/{video_id}/gold/", { params: { path: { video_id: video } }, body }));
}

export async function unmarkGold({ id }: Gold): Promise<void> {
  await unwrap(api.DELETE("/api/gold/{stretch_id}/", { params: { path: { stretch_id: id } } }));
}
