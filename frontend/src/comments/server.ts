import { api, type Schemas, unwrap } from "../api/client";

export type Comment = Schemas["Comment"];
export type Reply = Schemas["Reply"];
export type CommentListing = Schemas["WorkComments"];

/** Something that a person has said or done about the comment with the key `comment`. */
export type Remark = { video: number; work: number; comment: string } & (
  | { kind: "pin"; text: string; frame: number; box: number[] | null; track: string; sendBack: boolean }
  | { kind: "reply"; key: string; text: string; action: Reply["action"] }
  | { kind: "delete" }
);

/** A refusal is an ApiError; any other error is the network's. Sending a remark twice is harmless. */
export interface CommentServer {
  list(work: number): Promise<CommentListing>;
  send(remark: Remark): Promise<unknown>;
}

const TIMEOUT_MS = 30_000;
const LIST = "/api/ground-truths/{ground_truth_id}/comments/";
const ONE = "/api/videos/{video_id}/comments/{comment_key}/";

const at = <Path>(path: Path) => ({ params: { path }, signal: AbortSignal.timeout(TIMEOUT_MS) });

export const commentServer: CommentServer = {
  list: (work) => unwrap(api.GET(LIST, at({ ground_truth_id: work }))),
  send(remark) {
    if (remark.kind === "pin") {
      const { comment: key, text, frame, box, track, sendBack } = remark;
      const body = { key, text, frame, box, track, send_back: sendBack };
      return unwrap(api.POST(LIST, { ...at({ ground_truth_id: remark.work }), body }));
    }
    const options = at({ video_id: remark.video, comment_key: remark.comment });
    if (remark.kind === "delete") return unwrap(api.DELETE(ONE, options));
    const { key, text, action } = remark;
    return unwrap(api.POST(`${ONE}replies/`, { ...options, body: { key, text, action } }));
  },
};
