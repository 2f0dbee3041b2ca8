import { api, type Schemas, unwrap } from "../../api/client";
import { Deck } from "../../grid/deck";
import { preload } from "../../grid/frame";
import { Marks } from "../../grid/marks";
import type { Save } from "../../grid/saves";
import { GridView } from "../../grid/view";
import { DIGITS } from "../../species/species";

export type CleaningScreen = Schemas["CleaningScreen"];
export type CleaningAnswer = Schemas["CleaningAnswerRequest"];
export type CleaningMark = "different" | "bad";

/** One screen, and what has been marked on it. */
export class CleaningTurn {
  readonly id: number;
  readonly marks: Marks<CleaningMark>;
  badRepresentative = false;

  constructor(
    public screen: CleaningScreen,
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
  refresh(fresh: CleaningScreen, read: boolean): void {
    const shown = this.screen.labels.map(({ id }) => id);
    const place = ({ id }: { id: number }) => (shown.includes(id) ? shown.indexOf(id) : shown.length);
    const labels = fresh.labels.toSorted((a, b) => place(a) - place(b));
    // An outdated proposal is withdrawn, not replaced: Enter may be on its way down.
    const proposed = fresh.proposed === this.screen.proposed ? fresh.proposed : null;
    this.screen = read ? { ...this.screen, labels, proposed } : fresh;
  }

  /** `label` is an id, or the name of a new label. */
  answer(label: number | string, seconds: number): CleaningAnswer {
    const { crops, representative } = this.screen;
    const marked = (mark: CleaningMark) => this.marks.where(mark).flatMap((place) => crops[place]?.id ?? []);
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

type Wish = Omit<Schemas["CleaningWishRequest"], "holding">;

export interface CleanProps {
  project: number;
  user: number;
  cropsUrl: string;
  mode: Wish["mode"];
  crop: number | null;
  cluster: number | null;
}

export type Brush = CleaningMark | "ignore";

/** Sooner than this, nobody has judged a screen, so its labels may still change places. */
const READING_SECONDS = 0.6;
/** Labelling one by one (Fish4Knowledge D5.6, section 5). */
const CLICKS_PER_CROP = 2;

export class Cleaning {
  readonly view = new GridView();
  readonly deck: Deck<CleaningTurn, CleaningAnswer>;
  readonly mode: "groups" | "rare";
  progress: Schemas["CleaningProgress"] | null = null;
  brush: Brush = "different";
  keysShown = false;
  private readonly effort = new Map<number, { crops: number; clicks: number }>();

  constructor(readonly props: CleanProps) {
    this.mode = props.mode === "rare" ? "rare" : "groups";
    // One crop's neighbours, or one cluster, is a single screen. The usual ones follow it.
    let wish: Wish = { mode: props.mode, crop: props.crop ?? undefined, cluster: props.cluster ?? undefined };
    this.deck = new Deck({
      name: `unsent cleaning ${props.project} ${props.user}`,
      next: async (holding, signal) => {
        const turn = await this.fetch(wish, holding, signal);
        wish = { mode: this.mode };
        return turn;
      },
      save: (save, signal) => this.save(save, signal),
    });
    void this.deck.start();
  }

  /** Since this page opened, against labelling one by one. */
  get clicksSaved(): { count: number; share: number } {
    const screens = [...this.effort.values()];
    const oneByOne = screens.reduce((sum, { crops }) => sum + crops * CLICKS_PER_CROP, 0);
    const count = screens.reduce((sum, { clicks }) => sum - clicks, oneByOne);
    return { count, share: count / oneByOne };
  }

  set(change: Partial<Pick<Cleaning, "brush" | "keysShown">>): void {
    Object.assign(this, change);
    this.deck.emit();
  }

  link(label: number | string): void {
    const turn = this.deck.current;
    if (!turn || turn.waiting) return;
    const answer = turn.answer(label, this.deck.seconds);
    this.effort.set(turn.id, { crops: turn.kept + (answer.bad?.length ?? 0), clicks: answer.clicks });
    this.view.zoom(false);
    void this.deck.submit(answer);
  }

  neighboursOf(crop: number): void {
    this.view.zoom(false);
    void this.deck.detour((signal) => this.fetch({ mode: "neighbours", crop }, [], signal));
  }

  private async fetch(wish: Wish, holding: number[], signal: AbortSignal): Promise<CleaningTurn | null> {
    const before = this.progress;
    const { screen, progress } = await unwrap(
      api.POST("/api/projects/{project_id}/cleaning/", {
        params: { path: { project_id: this.props.project } },
        body: { ...wish, holding },
        signal,
      }),
    );
    // An answer that was saved meanwhile has brought a newer count.
    if (this.progress === before) this.progress = progress;
    if (!screen) return null;
    const crops = [screen.representative, ...screen.crops].map(({ url }) => url);
    const labels = screen.labels.slice(0, DIGITS.length).flatMap(({ pictures }) => pictures);
    return new CleaningTurn(screen, preload([...crops, ...labels]));
  }

  private async save({ screen, answer }: Save<CleaningAnswer>, signal: AbortSignal): Promise<void> {
    const path = "/api/cleaning/{screen_id}/answer/";
    const options = { params: { path: { screen_id: screen } }, signal };
    if (answer) {
      this.progress = (await unwrap(api.PUT(path, { ...options, body: answer }))).progress;
    } else {
      this.progress = (await unwrap(api.DELETE(path, options))).progress;
      this.effort.delete(screen);
    }
    const turn = this.deck.current;
    if (!turn) return;
    const { data } = await api.GET("/api/cleaning/{screen_id}/", {
      params: { path: { screen_id: turn.id } },
      signal,
    });
    if (data) turn.refresh(data, turn !== this.deck.current || this.deck.seconds > READING_SECONDS);
  }
}
