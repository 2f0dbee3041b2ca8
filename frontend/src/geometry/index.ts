export * from "./boxes";
export * from "./contours";
export * from "./hits";
export * from "./interpolate";
export * from "./points";
export * from "./shapes";
