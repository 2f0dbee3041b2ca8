import { api, unwrap } from "../api/client";
import type { Edit, EditResult, EventList, Summary, TrackPage } from "./wire";

export interface TrackQuery {
  after?: string;
  limit?: number;
  since?: number;
}

/** One ground truth's API. A refusal is an ApiError; any other error is the network's. */
export interface GroundTruthServer {
  summary(): Promise<Summary>;
  tracks(query: TrackQuery): Promise<TrackPage>;
  events(): Promise<EventList>;
  /** The lineages of the proposals that the author turned down. */
  rejections(): Promise<{ rejected: string[] }>;
  send(client: string, edits: Edit[]): Promise<EditResult>;
  /** Refused if the work has changed since `revision`. */
  submit(revision: number): Promise<Summary>;
  share(shared: boolean): Promise<Summary>;
}

const TIMEOUT_MS = 60_000;
const ROOT = "/api/ground-truths/{ground_truth_id}/";

export function httpServer(id: number, client = api): GroundTruthServer {
  const path = { ground_truth_id: id };
  // A dropped connection can hang for minutes, and nothing else is sent meanwhile.
  const options = () => ({ params: { path }, signal: AbortSignal.timeout(TIMEOUT_MS) });
  return {
    summary: () => unwrap(client.GET(ROOT, options())),
    tracks: (query) => unwrap(client.GET(`${ROOT}tracks/`, { ...options(), params: { path, query } })),
    events: () => unwrap(client.GET(`${ROOT}events/`, options())),
    rejections: () => unwrap(client.GET(`${ROOT}proposals/rejections/`, options())),
    send: (sender, edits) =>
      unwrap(
        client.POST(`${ROOT}edits/`, {
          ...options(),
          body: { client: sender, edits, skip_unlisted_taxa: true },
        }),
      ),
    submit: (revision) => unwrap(client.POST(`${ROOT}submit/`, { ...options(), body: { revision } })),
    share: (shared) => unwrap(client.POST(`${ROOT}share/`, { ...options(), body: { shared } })),
  };
}
