export * from "./attributes";
export {
  type Anchor,
  type ChangeSet,
  EditError,
  type MarkedEvent,
  type Scope,
  type TrackChange,
  type UndoStep,
} from "./changes";
export * from "./conflicts";
export * from "./coverage";
export * from "./events";
export * from "./operations";
export * from "./outlines";
export * from "./propagation";
export * from "./proposals";
export * from "./split-merge";
export * from "./store";
export * from "./track";
