import type { Input } from "../../compare/people";
import type { Coverage } from "../../model";
import type { VideoInfo } from "../../player";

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
