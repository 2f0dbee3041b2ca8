export { BoxTool } from "./box";
export { FreehandTool } from "./freehand";
export { cornerHandles, type Grip, gripCursor } from "./grips";
export { type Outliner, OutlineTool, type Prompt } from "./outline";
export { PolygonTool } from "./polygon";
export { type Scene, SelectTool, selectedShape } from "./select";
export type { Draft, DrawingTool, Drawn, Pointer, Tool } from "./tool";
