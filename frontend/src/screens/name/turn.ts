import type { Schemas } from "../../api/client";
import { Marks } from "../../grid/marks";

export type Sheet = Schemas["Sheet"];
export type Answer = Schemas["SheetAnswersRequest"];
/** One name; two for "A or B"; none for a bad image. */
export type Names = readonly string[];
export type Mark = "selected" | Names;

export const BAD: Names = [];
export const wordsFor = (names: Names): string => names.join(" or ") || "Bad image";

/** One sheet, and the names given on it. */
export class Turn {
  readonly id: number;
  readonly marks: Marks<Mark>;
  /** For every picture but the exceptions. */
  names: Names | null = null;
  /** The A of "A or B", while B is being chosen. */
  either: string | null = null;

  constructor(
    readonly sheet: Sheet,
    readonly preloaded: unknown = null,
  ) {
    this.id = sheet.id;
    this.marks = new Marks(sheet.crops.length);
  }

  get selected(): number[] {
    return this.marks.where("selected");
  }

  get complete(): boolean {
    const named = this.names !== null || !this.marks.where(undefined).length;
    return named && !this.selected.length && this.either === null;
  }

  /** How many pictures have not arrived, and are not marked bad. Nobody can vouch for those. */
  get missing(): number {
    const { crops } = this.sheet;
    return crops.filter(({ id }, place) => !this.marks.loaded.has(id) && this.marks.at(place) !== BAD).length;
  }

  offer(either: string | null): void {
    this.either = either;
    this.marks.emit();
  }

  /** Names the selected pictures, or with none selected, the cluster. */
  name(name: string): void {
    this.give([...new Set([this.either ?? name, name])]);
  }

  give(names: Names): void {
    if (this.selected.length) this.marks.set(this.selected, names);
    else {
      this.names = names;
      this.marks.gestures++;
    }
    this.offer(null);
  }

  answer(seconds: number): Answer {
    return {
      answer: this.names && { names: [...this.names] },
      exceptions: this.sheet.crops.flatMap(({ id }, place) => {
        const mark = this.marks.at(place);
        return mark === undefined || mark === "selected" ? [] : [{ crop: id, names: [...mark] }];
      }),
      clicks: this.marks.gestures + 1,
      seconds,
    };
  }
}
