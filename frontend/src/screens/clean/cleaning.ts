import { api, type Schemas, unwrap } from "../../api/client";
import { Deck } from "../../grid/deck";
import { preload } from "../../grid/frame";
import type { Save } from "../../grid/saves";
import { GridView } from "../../grid/view";
import { DIGITS } from "../../species/species";
import { type Answer, type Mark, Turn } from "./turn";

type Wish = Omit<Schemas["CleaningWishRequest"], "holding">;

export interface CleanProps {
  project: number;
  user: number;
  cropsUrl: string;
  mode: Wish["mode"];
  crop: number | null;
  cluster: number | null;
}

export type Brush = Mark | "ignore";

/** Sooner than this, nobody has judged a screen, so its labels may still change places. */
const READING_SECONDS = 0.6;
/** Labelling one by one (Fish4Knowledge D5.6, section 5). */
const CLICKS_PER_CROP = 2;

export class Cleaning {
  readonly view = new GridView();
  readonly deck: Deck<Turn, Answer>;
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

  private async fetch(wish: Wish, holding: number[], signal: AbortSignal): Promise<Turn | null> {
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
    return new Turn(screen, preload([...crops, ...labels]));
  }

  private async save({ screen, answer }: Save<Answer>, signal: AbortSignal): Promise<void> {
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
