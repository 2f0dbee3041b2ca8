export * from "./interpolate";
export * from "./shapes";
