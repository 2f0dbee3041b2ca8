import { GridView } from "../grid/view";

/** Large enough to see behaviour, which also keeps down how many videos play at once. */
const SCALE = 2.2;

export class ExcerptView extends GridView {
  paused = matchMedia("(prefers-reduced-motion: reduce)").matches;
  showsKeys = false;

  constructor() {
    super("excerpt size", SCALE);
  }

  pause(on: boolean): void {
    this.paused = on;
    this.emit();
  }

  showKeys(on: boolean): void {
    this.showsKeys = on;
    this.emit();
  }
}
