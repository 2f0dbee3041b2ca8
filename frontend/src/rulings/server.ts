import { api, type Schemas, unwrap } from "../api/client";
import { everyPage } from "../api/pages";

export type Ruling = Schemas["Ruling"];
export type NewRuling = Schemas["NewRulingRequest"];

const POLL_MS = 700;

/** What the rulings on one video need of the server. */
export interface RulingServer {
  list(): Promise<Ruling[]>;
  rule(body: NewRuling): Promise<Schemas["Ruled"]>;
  takeBack(id: number): Promise<Schemas["Ruled"]>;
  /** Resolves once a job is over, however it ended. */
  finished(job: number): Promise<void>;
}

export function rulingServer(video: number): RulingServer {
  const path = { video_id: video };
  return {
    list: () => everyPage((query) => api.GET("/api/videos/{video_id}/rulings/", { params: { path, query } })),
    rule: (body) => unwrap(api.POST("/api/videos/{video_id}/rulings/", { params: { path }, body })),
    takeBack: (id) =>
      unwrap(api.DELETE("/api/rulings/{ruling_id}/", { params: { path: { ruling_id: id } } })),
    async finished(job) {
      const params = { path: { job_id: job } };
      do await new Promise((wake) => setTimeout(wake, POLL_MS));
      while (
        ["queued", "running"].includes((await unwrap(api.GET("/api/jobs/{job_id}/", { params }))).state)
      );
    },
  };
}
