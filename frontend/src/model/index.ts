export {
  type Anchor,
  type ChangeSet,
  EditError,
  type MarkedEvent,
  type Scope,
  type TrackChange,
} from "./changes";
export * from "./conflicts";
export * from "./coverage";
export * from "./events";
export * from "./following";
export type { Step } from "./history";
export * from "./joining";
export * from "./operations";
export * from "./proposals";
export * from "./store";
export * from "./track";
