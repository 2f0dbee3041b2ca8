export { type ChangeSet, EditError, type Scope, type TrackChange } from "./changes";
export * from "./conflicts";
export * from "./coverage";
export type { Step } from "./history";
export * from "./joining";
export * from "./operations";
export * from "./store";
export * from "./track";
