import type { ImagePoint, Shape } from "../geometry";

export interface Pointer {
  at: ImagePoint;
  /** How many image pixels count as near at the present zoom. */
  reach: number;
  alt?: boolean;
  shift?: boolean;
}

/** A state machine fed by the pointer. It changes nothing until its gesture ends, so a gesture is one edit. */
export interface Tool {
  /** Whether a gesture is under way. */
  readonly busy: boolean;
  /** Returns false to decline the press. */
  down(pointer: Pointer): boolean;
  move(pointer: Pointer): void;
  up(pointer: Pointer): void;
  /** Rewind the gesture. */
  cancel(): void;
}

/** A shape in the making: a box, or a line that is not closed yet. */
export type Draft = { shape: Shape } | { line: readonly ImagePoint[]; vertices: readonly ImagePoint[] };

/** A tool that makes a shape and hands it on. It does not know which fish or frame the shape is for. */
export interface DrawingTool extends Tool {
  readonly draft: Draft | null;
  /** End the shape from the keyboard. */
  finish?(): void;
  /** Take back the last part of the shape. */
  back?(): void;
}

export type Drawn = (shape: Shape) => void;
