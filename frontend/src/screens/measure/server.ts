import { api, type Schemas, unwrap } from "../../api/client";
import type { VideoInfo } from "../../player";
import type { Taxon } from "../../species/species";

export type Clicks = Schemas["ClicksRequest"];
export type Measurement = Schemas["Measurement"];
export type Figures = Schemas["LengthFigures"];
export type FrameFacts = Schemas["MeasuringFrame"];
export type MarkedFish = Schemas["FishToMeasure"];
export type TrialResult = Schemas["TrialResult"];

/** The frame of one species' MaxN in one sample. */
export interface Peak {
  period: string;
  taxon: number | null;
  maxn: number;
  video: number;
  frame: number;
  url: string;
}

export interface MeasureProps {
  video: VideoInfo;
  user: number;
  /** The deployment's name. */
  place: string;
  /** This camera's. */
  videos: { id: number; name: string; url: string }[];
  species: Taxon[];
  /** Sees everybody's lengths, and may reject them. */
  isJudge: boolean;
  isLeft: boolean;
  otherVideos: VideoInfo[];
  /** This video's frames [start, stop) go with another video, whose clock reads so many seconds more. */
  runs: [start: number, stop: number, video: number, shift: number][];
  /** Why a stereo pair cannot measure yet. */
  stereoFault: string;
  peaks: Peak[];
  backUrl: string;
  listUrl: string | null;
  setUpUrl: string;
}

/** A measurement on its way to the server. With no clicks, it is being removed. */
export interface Write {
  video: number;
  key: string;
  revision: number;
  clicks: Clicks | null;
  refusal?: string;
}

/** Whatever changes a video's measurements answers with all of them. */
export interface MeasureServer {
  list(): Promise<Measurement[]>;
  write(write: Write): Promise<Measurement[]>;
  reject(id: number, rejected: boolean): Promise<Measurement[]>;
  frame(frame: number): Promise<FrameFacts>;
  attempt(frame: number, trial: Schemas["TrialRequest"]): Promise<TrialResult>;
}

const FRAME = "/api/videos/{video_id}/measuring/{frame}/";
const REJECTION = "/api/measurements/{measurement_id}/rejection/";

export function measureServer(video_id: number): MeasureServer {
  return {
    list: () => unwrap(api.GET("/api/videos/{video_id}/measurements/", { params: { path: { video_id } } })),
    write: ({ video, key, revision, clicks }) =>
      unwrap(
        api.PUT("/api/videos/{video_id}/measurements/{measurement_key}/", {
          params: { path: { video_id: video, measurement_key: key } },
          body: { revision, clicks },
        }),
      ),
    reject(measurement_id, rejected) {
      const options = { params: { path: { measurement_id } } };
      return unwrap(rejected ? api.PUT(REJECTION, options) : api.DELETE(REJECTION, options));
    },
    frame: (frame) => unwrap(api.GET(FRAME, { params: { path: { video_id, frame } } })),
    attempt: (frame, body) => unwrap(api.POST(FRAME, { params: { path: { video_id, frame } }, body })),
  };
}
