import type { VideoInfo } from "../../player";
import type { Taxon } from "../../species/species";

/** Someone else's ground truth that may be laid over this one. */
export interface Other {
  id: number;
  label: string;
}

export interface EditorProps {
  groundTruth: number;
  /** Whose work it is. */
  label: string;
  video: VideoInfo;
  taxa: Taxon[];
  others: Other[];
  backUrl: string;
  signInUrl: string;
  userId: number;
}
