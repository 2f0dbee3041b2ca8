import type { Painter } from "../canvas/painter";
import { BEST_COLOUR } from "../compare/people";
import type { ImagePoint } from "../geometry";
import { writeBox } from "../sync/wire";
import { BoxTool } from "../tools";
import { Correction } from "./correction";
import type { Place } from "./rulings";

/** A fish that everybody missed. It is on the frames from the first box drawn to the last. */
export class Addition extends Correction {
  /** How many fish the box stands for. */
  count = 1;
  private readonly boxTool = new BoxTool((shape) => this.put(shape));

  constructor(scene: Correction["scene"]) {
    super(scene, null);
  }

  override get wire(): Correction["wire"] {
    return super.wire.map((keyframe) => ({ ...keyframe, count: this.count }));
  }

  override get cursor(): string {
    return this.hover ? super.cursor : "crosshair";
  }

  get place(): Place | undefined {
    const [first, last] = [this.keyframes[0], this.keyframes.at(-1)];
    if (!first || !last) return undefined;
    const { frame, shape } = first;
    return { frame, box: writeBox(shape.box), start: frame, stop: last.frame + 1, taxon: null };
  }

  override down(at: ImagePoint): boolean {
    if (!this.boxTool.busy && super.down(at)) return true;
    this.scene.player.pause();
    return this.boxTool.down({ at, reach: this.reach });
  }

  override move(at: ImagePoint): void {
    this.boxTool.move({ at, reach: this.reach });
    super.move(at);
  }

  override up(at: ImagePoint): void {
    if (this.boxTool.busy) this.boxTool.up({ at, reach: this.reach });
    else super.up(at);
  }

  override cancel(): void {
    this.boxTool.cancel();
    super.cancel();
  }

  override draw(painter: Painter): void {
    const { draft } = this.boxTool;
    if (draft && "shape" in draft) painter.shape(draft.shape, { colour: BEST_COLOUR, width: 2.5, fill: 0.1 });
    else super.draw(painter);
  }
}
