import { ApiError, api, type Schemas, unwrap } from "../../api/client";
import { fingerprint, type Server } from "./transfer";

export type Video = Schemas["Video"];

const GATEWAY_FAULTS = [408, 429, 502, 503, 504];
// A connection can die without a word. Generous, so that a slow link still gets its piece through.
const PIECE_TIMEOUT_MS = 10 * 60_000;

const upload = (id: number) => ({ path: { upload_id: id } });

export function uploadServer(
  projectId: number,
  deployment: number | null,
  signal: AbortSignal,
): Server<Video> {
  return {
    async begin(file) {
      const body = { name: file.name, size: file.size, fingerprint: await fingerprint(file), deployment };
      const params = { path: { project_id: projectId } };
      return unwrap(api.POST("/api/projects/{project_id}/uploads/", { params, body }));
    },
    send: (id, offset, piece) =>
      unwrap(
        api.PUT("/api/uploads/{upload_id}/", {
          params: { ...upload(id), query: { offset } },
          headers: { "Content-Type": "application/octet-stream" },
          body: "",
          bodySerializer: () => piece,
          signal: AbortSignal.any([signal, AbortSignal.timeout(PIECE_TIMEOUT_MS)]),
        }),
      ),
    finish: (id) => unwrap(api.POST("/api/uploads/{upload_id}/finish/", { params: upload(id) })),
    passing(error) {
      if (error instanceof ApiError) return GATEWAY_FAULTS.includes(error.status);
      return error instanceof TypeError || (error instanceof DOMException && error.name === "TimeoutError");
    },
  };
}

export async function discardUpload(id: number): Promise<void> {
  // If this is lost, the server drops the piece by itself after a week.
  await api.DELETE("/api/uploads/{upload_id}/", { params: upload(id) }).catch(() => {});
}
