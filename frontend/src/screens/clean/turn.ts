import type { Schemas } from "../../api/client";
import { Marks } from "../../grid/marks";

export type Screen = Schemas["CleaningScreen"];
export type Answer = Schemas["CleaningAnswerRequest"];
export type Mark = "different" | "bad";

/** One screen, and what has been marked on it. */
export class Turn {
  readonly id: number;
  readonly marks: Marks<Mark>;
  badRepresentative = false;

  constructor(
    public screen: Screen,
    readonly preloaded: unknown = null,
  ) {
    this.id = screen.id;
    this.marks = new Marks(screen.crops.length);
  }

  /** Crops that were never scrolled into view are ignored too: nobody has judged them. */
  private get judged(): number {
    return Math.min(this.marks.cut, this.marks.seen);
  }

  /** How many crops the label will go to. */
  get kept(): number {
    return this.unmarked.filter((id) => this.marks.loaded.has(id)).length;
  }

  private get unmarked(): number[] {
    const { crops, representative } = this.screen;
    const places = this.marks.where(undefined).filter((place) => place < this.judged);
    const ids = places.flatMap((place) => crops[place]?.id ?? []);
    return this.badRepresentative ? ids : [representative.id, ...ids];
  }

  /** Whether there is nothing to save yet, because no picture has arrived. */
  get waiting(): boolean {
    return !this.kept && this.unmarked.length > 0 && !this.marks.gestures;
  }

  toggleRepresentative(): void {
    this.badRepresentative = !this.badRepresentative;
    this.marks.gestures++;
    this.marks.emit();
  }

  /** Take in the labels made and removed since it was fetched. Once it has been read, keys keep their labels. */
  refresh(fresh: Screen, read: boolean): void {
    const shown = this.screen.labels.map(({ id }) => id);
    const place = ({ id }: { id: number }) => (shown.includes(id) ? shown.indexOf(id) : shown.length);
    const labels = fresh.labels.toSorted((a, b) => place(a) - place(b));
    // An outdated proposal is withdrawn, not replaced: Enter may be on its way down.
    const proposed = fresh.proposed === this.screen.proposed ? fresh.proposed : null;
    this.screen = read ? { ...this.screen, labels, proposed } : fresh;
  }

  /** `label` is an id, or the name of a new label. */
  answer(label: number | string, seconds: number): Answer {
    const { crops, representative } = this.screen;
    const marked = (mark: Mark) => this.marks.where(mark).flatMap((place) => crops[place]?.id ?? []);
    return {
      different: marked("different"),
      bad: [...(this.badRepresentative ? [representative.id] : []), ...marked("bad")],
      ignore_from: crops[this.judged]?.id ?? null,
      unloaded: this.unmarked.filter((id) => !this.marks.loaded.has(id)),
      label: this.kept && typeof label === "number" ? label : null,
      new_label: this.kept && typeof label === "string" ? label : null,
      clicks: this.marks.gestures + 1,
      seconds,
    };
  }
}
