import { Emitter } from "../ui/emitter";
import { Preference } from "../ui/preference";
import { SHAPE } from "./layout";

export const MOST_STEPS = 6;

/** How a person looks at grids. It lasts from one grid to the next. */
export class GridView extends Emitter {
  /** As last laid out, for the up and down keys. A page is the tiles in view at once. */
  columns = 1;
  page = 1;
  zoomed = false;
  private readonly steps: Preference<number>;

  /**
   * `name` keeps the chosen size in this browser. `scale` is the size of these tiles beside that of crops, and
   * `shape` their height over their width.
   */
  constructor(
    name = "grid size",
    readonly scale = 1,
    readonly shape = SHAPE,
  ) {
    super();
    this.steps = new Preference(name, 0);
  }

  /** Steps larger than the size at which every tile fits. */
  get larger(): number {
    return this.steps.value;
  }

  resize(steps: number): void {
    this.steps.value = Math.max(-MOST_STEPS, Math.min(MOST_STEPS, steps));
    this.emit();
  }

  zoom(on: boolean): void {
    this.zoomed = on;
    this.emit();
  }
}
