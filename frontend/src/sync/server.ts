import { api, unwrap } from "../api/client";
import type { Edit, EventList, Summary, TrackPage } from "./wire";

export interface TrackQuery {
  after?: string;
  limit?: number;
  since?: number;
  client?: string;
}

/** One ground truth's API. A refusal is an ApiError; any other error is the network's. */
export interface GroundTruthServer {
  summary(): Promise<Summary>;
  tracks(query: TrackQuery): Promise<TrackPage>;
  events(): Promise<EventList>;
  send(client: string, edits: Edit[]): Promise<{ revision: number }>;
  submit(): Promise<Summary>;
  share(shared: boolean): Promise<Summary>;
}

const TIMEOUT_MS = 60_000;
const ROOT = "/api/ground-truths/{ground_truth_id}/";

export function httpServer(id: number): GroundTruthServer {
  const path = { ground_truth_id: id };
  // A dropped connection can hang for minutes, and nothing else is sent meanwhile.
  const options = () => ({ params: { path }, signal: AbortSignal.timeout(TIMEOUT_MS) });
  return {
    summary: () => unwrap(api.GET(ROOT, options())),
    tracks: (query) => unwrap(api.GET(`${ROOT}tracks/`, { ...options(), params: { path, query } })),
    events: () => unwrap(api.GET(`${ROOT}events/`, options())),
    send: (client, edits) => unwrap(api.POST(`${ROOT}edits/`, { ...options(), body: { client, edits } })),
    submit: () => unwrap(api.POST(`${ROOT}submit/`, options())),
    share: (shared) => unwrap(api.POST(`${ROOT}share/`, { ...options(), body: { shared } })),
  };
}
