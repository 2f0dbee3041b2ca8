export { DotTool } from "./dot";
export { BoxTool, FreehandTool, PolygonTool } from "./drawing";
export { cornerHandles, type Grip, gripCursor } from "./grips";
export { type Outliner, OutlineTool } from "./outline";
export { type SelectScene, SelectTool, selectedShape } from "./select";
export type { Draft, DrawingTool, Drawn, Pointer, Tool } from "./tool";
