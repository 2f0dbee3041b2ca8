import type { Coverage, Scope } from "../../model";
import type { VideoInfo } from "../../player";

/** A ground truth that went into the best one. */
export interface Input {
  id: number;
  author: string;
  /** Such as the file that it came from. */
  name: string;
  gold: boolean;
  coverage: Coverage;
  scope: Scope["kind"];
  /** Whether it has changed since the revision that was used. */
  edited: boolean;
}

export interface BestProps {
  video: VideoInfo;
  backUrl: string;
  taxa: { id: number; name: string }[];
  id: number;
  version: number;
  /** Those that are kept, the current one first. */
  versions: number[];
  stale: boolean;
  agreement: number | null;
  surveyed: number | null;
  coverage: Coverage;
  inputs: Input[];
}
