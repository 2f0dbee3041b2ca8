import { api, type Schemas, unwrap } from "../../api/client";
import type { FramePlace, SampleProps } from "../../correcting/corrections";
import type { VideoInfo } from "../../player";

export type GuidedFrame = Schemas["GuidedFrame"];
export type FrameAnswer = Schemas["FrameAnswerRequest"];
export type CountState = Omit<Schemas["GuidedCount"], "videos"> & { videos: VideoInfo[] };

/** Whatever changes the count answers with all of it. */
export interface GuidedServer {
  take(step: "look" | "screen" | "finish"): Promise<CountState>;
  frameAt(place: FramePlace): Promise<GuidedFrame>;
  answer(answer: FrameAnswer): Promise<CountState>;
  takeBack(place: FramePlace): Promise<CountState>;
}

const COUNT = "/api/deployments/{deployment_id}/guided/";
const FRAMES = "/api/deployments/{deployment_id}/guided/frames/";

export function guidedServer({ deployment, query }: SampleProps): GuidedServer {
  const params = { path: { deployment_id: deployment }, query };
  const at = ({ video, frame }: FramePlace) => ({ ...params, query: { ...query, in_video: video, frame } });
  return {
    take: (step) => unwrap(api.POST(COUNT, { params, body: { step } })) as Promise<CountState>,
    frameAt: (place) => unwrap(api.POST(FRAMES, { params: at(place) })),
    answer: (body) => unwrap(api.PUT(FRAMES, { params, body })) as Promise<CountState>,
    takeBack: (place) => unwrap(api.DELETE(FRAMES, { params: at(place) })) as Promise<CountState>,
  };
}
