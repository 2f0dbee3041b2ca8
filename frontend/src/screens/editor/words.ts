import { type Coverage, frameTotal, type Scope } from "../../model";
import type { EditorProps, EditorState } from "./state";

/** Rounded down, so that 100% means every frame. */
export const percentOf = (coverage: Coverage, frameCount: number): string =>
  `${Math.floor((100 * frameTotal(coverage)) / frameCount)}%`;

export const frameSpan = (first: number, last: number): string =>
  first === last ? `${first}` : `${first}–${last}`;

export const FOOTAGE_NAMES = { video: "video", sequence: "sequence", set: "image set" };

export const searchAdvice = ({ player }: EditorState): string =>
  player.linked ? "Play the video" : "Go through the pictures";

export const backLabel = ({ task, video }: EditorProps): string =>
  task ? "Back to your tasks" : `Back to the ${FOOTAGE_NAMES[video.kind]}`;

export const SCOPE_NAMES: Record<Scope["kind"], string> = {
  all: "All fish",
  identifiable: "Only fish that can be identified",
  listed: "Only listed species",
};

export const MARKING_NAMES: Record<Scope["marking"], string> = {
  unstated: "Judge from my marks",
  every: "On every frame I looked at",
  frames: "Every fish, on the frames I marked",
  peaks: "On MaxN frames only",
  additions: "Only where others had not",
  pictures: "On the listed pictures",
};
