import { Emitter } from "../ui/emitter";

interface State<Mark> {
  marks: ReadonlyMap<number, Mark>;
  /** Tiles from this place on are ignored. */
  cut: number;
}

interface Stroke<Mark> {
  before: State<Mark>;
  from: number;
  /** Undefined rubs out. */
  mark: Mark | undefined;
}

function markIn<Mark>({ marks, cut }: State<Mark>, place: number): Mark | undefined {
  return place < cut ? marks.get(place) : undefined;
}

/** What a person has marked on one grid of tiles, each known by its place. One gesture is one undo step. */
export class Marks<Mark> extends Emitter {
  /** The tile that keys act on. */
  cursor = 0;
  /** Gestures so far, for the count of clicks. */
  gestures = 0;
  /** How many tiles have been scrolled into view. */
  seen = 0;
  /** The ids of the pictures that have arrived. Nobody has judged any other. */
  readonly loaded = new Set<number>();
  private state: State<Mark>;
  private stroke: Stroke<Mark> | null = null;
  /** Where Shift extends from. */
  private anchor: number | null = null;
  private readonly past: State<Mark>[] = [];
  private future: State<Mark>[] = [];

  constructor(
    readonly count: number,
    marks: ReadonlyMap<number, Mark> = new Map(),
  ) {
    super();
    this.state = { marks, cut: count };
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  get cut(): number {
    return this.state.cut;
  }

  /** How many tiles above the cut have yet to be scrolled into view. */
  get below(): number {
    return Math.max(this.cut - this.seen, 0);
  }

  at(place: number): Mark | undefined {
    return markIn(this.state, place);
  }

  /** The mark as the last finished gesture left it. Save this one: a stroke may yet shrink or be cancelled. */
  settledAt(place: number): Mark | undefined {
    return markIn(this.stroke?.before ?? this.state, place);
  }

  /** The places above the cut that bear this mark, or none. */
  where(mark: Mark | undefined): number[] {
    return Array.from({ length: this.cut }, (_, place) => place).filter((place) => this.at(place) === mark);
  }

  see(count: number): void {
    const seen = Math.min(count, this.count);
    if (seen <= this.seen) return;
    this.seen = seen;
    this.emit();
  }

  arrive(picture: number): void {
    this.loaded.add(picture);
    this.emit();
  }

  moveTo(place: number): void {
    this.cursor = Math.max(0, Math.min(this.count - 1, place));
    this.emit();
  }

  /** Start to mark, or to rub out where the tile has that mark already. `extend` reaches back to the last one. */
  press(place: number, mark: Mark, extend = false): void {
    const anchor = extend ? this.anchor : null;
    const rubs = anchor === null && this.at(place) === mark;
    this.stroke = { before: this.state, from: anchor ?? place, mark: rubs ? undefined : mark };
    this.drag(place);
  }

  /** The stroke covers every tile from its start to here, in reading order. */
  drag(place: number): void {
    if (this.stroke) {
      const { before, from, mark } = this.stroke;
      const [first, last] = [Math.min(from, place), Math.max(from, place)];
      const marks = new Map(before.marks);
      for (let each = first; each <= last && each < before.cut; each++) {
        if (mark === undefined) marks.delete(each);
        else marks.set(each, mark);
      }
      this.state = { ...before, marks };
    }
    this.moveTo(place);
  }

  release(): void {
    if (!this.stroke) return;
    const after = this.state;
    const touched = Math.min(this.stroke.from, this.cursor) < this.cut;
    this.cancel();
    this.anchor = this.cursor;
    if (touched) this.commit(after);
  }

  cancel(): void {
    this.state = this.stroke?.before ?? this.state;
    this.stroke = null;
    this.emit();
  }

  toggle(place: number, mark: Mark, extend = false): void {
    this.press(place, mark, extend);
    this.release();
  }

  /** Give these places one mark, or none. */
  set(places: readonly number[], mark: Mark | undefined): void {
    this.setEach(places.map((place) => [place, mark]));
  }

  /** Give each of these places a mark of its own, in one step. */
  setEach(changes: readonly (readonly [place: number, mark: Mark | undefined])[]): void {
    if (!changes.length) return;
    const marks = new Map(this.state.marks);
    for (const [place, mark] of changes) {
      if (mark === undefined) marks.delete(place);
      else marks.set(place, mark);
    }
    this.commit({ ...this.state, marks });
  }

  /** Ignore this tile and all after it. On the first ignored tile, take them all back. */
  cutAt(place: number): void {
    this.cursor = place;
    this.commit({ ...this.state, cut: place === this.cut ? this.count : place });
  }

  undo(): void {
    this.travel(this.past, this.future);
  }

  redo(): void {
    this.travel(this.future, this.past);
  }

  private travel(from: State<Mark>[], to: State<Mark>[]): void {
    this.cancel();
    const state = from.pop();
    if (!state) return;
    to.push(this.state);
    this.state = state;
    this.emit();
  }

  private commit(state: State<Mark>): void {
    this.past.push(this.stroke?.before ?? this.state);
    this.stroke = null; // a key ends a stroke, and keeps what it had covered
    this.future = [];
    this.state = state;
    this.gestures++;
    this.emit();
  }
}
