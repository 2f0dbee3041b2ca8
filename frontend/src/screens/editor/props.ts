import type { Coverage } from "../../model";
import type { FrameWindow, VideoInfo } from "../../player";
import type { Taxon } from "../../species/species";

/** Someone else's ground truth that may be laid over this one. */
export interface Other {
  id: number;
  label: string;
}

/** A stretch that was handed out. */
export interface Task extends FrameWindow {
  /** Whether it is done without the detector's proposals. */
  blind: boolean;
  nextUrl: string;
  skipUrl: string;
}

export interface EditorProps {
  groundTruth: number;
  /** Whose work it is. */
  label: string;
  video: VideoInfo;
  taxa: Taxon[];
  others: Other[];
  task: Task | null;
  /** Frames that a submission leaves out. */
  ceded: Coverage;
  /** The frames within the deployment's analysed period. With no stop, they run to the end. */
  analysed: [start: number, stop: number | null];
  backUrl: string;
  signInUrl: string;
  userId: number;
}
