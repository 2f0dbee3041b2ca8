import { api, type Schemas, unwrap } from "../../api/client";
import type { VideoInfo } from "../../player";

export type MaxNFrame = Schemas["MaxNFrame"];
export type NewCheck = Schemas["NewCheckRequest"];
export type MaxNFrames = Omit<Schemas["MaxNFrames"], "videos"> & { videos: VideoInfo[] };

/** As the address's `at` has it. */
export const frameId = ({ video, frame, taxon }: MaxNFrame): string => `${video}-${frame}-${taxon ?? 0}`;

export interface CheckServer {
  load(): Promise<MaxNFrames>;
  check(video: number, body: NewCheck): Promise<void>;
  takeBack(video: number, key: string): Promise<void>;
}

export function checkServer(deployment: number, query: { period?: string; video?: string }): CheckServer {
  const params = { path: { deployment_id: deployment }, query };
  return {
    load: async () =>
      (await unwrap(api.GET("/api/deployments/{deployment_id}/maxn-frames/", { params }))) as MaxNFrames,
    async check(video_id, body) {
      await unwrap(api.POST("/api/videos/{video_id}/checks/", { params: { path: { video_id } }, body }));
    },
    async takeBack(video_id, check_key) {
      const path = { video_id, check_key };
      await unwrap(api.DELETE("/api/videos/{video_id}/checks/{check_key}/", { params: { path } }));
    },
  };
}
