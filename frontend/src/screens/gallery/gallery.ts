/** The gallery's pages, one after another, and all that it asks of the server. */

import { api, reasonOf, type Schemas, unwrap } from "../../api/client";
import { Deck } from "../../grid/deck";
import type { Save } from "../../grid/saves";
import { GridView } from "../../grid/view";
import { Playback } from "../../loops/playback";
import { Species } from "../../species/species";
import { counted } from "../../ui/words";
import { type Answer, GalleryPage, REJECTED, type Stretch } from "./page";

export interface GalleryProps {
  projectId: number;
  userId: number;
  video: { id: number; name: string } | null;
  mayAddSpecies: boolean;
  backUrl: string;
  videosUrl: string;
  tasksUrl: string;
  /** That of ground truth 0. */
  editorUrl: string;
  surveyUrl: string | null;
}

/** Nobody has looked at a page in less time, so an Enter that comes sooner is the last one's echo. */
const SHORTEST_LOOK_MS = 700;
const RETRY_MS = 4000;
const PAGE_PATH = "/api/gallery/pages/{page_id}/";

export class Gallery {
  readonly playback = new Playback();
  readonly view: GridView;
  readonly deck: Deck<GalleryPage, Answer>;
  /** Whether this is the second step, the search for missed fish. */
  readonly isSearch: boolean;
  readonly isSecondOpinion: boolean;
  species: Species;
  state: Schemas["GalleryDealt"] | null = null;
  /** The list of keys, or the search for a name for these tiles. */
  dialog: "keys" | number[] | null = null;
  notice = "";
  /** The boxes whose fish the server is following. */
  following: { stretch: number; cell: number; box: number[] }[] = [];
  /** Tracks that wait, those on this page included. */
  waiting = 0;
  /** Whether a job has yet to describe some of this page's fish, which so have no suggested names. */
  namesPending = false;
  private loadedAt = 0;

  constructor(readonly props: GalleryProps) {
    const asked = new URLSearchParams(location.search);
    this.isSearch = asked.has("missed");
    this.isSecondOpinion = asked.has("again");
    this.view = this.isSearch
      ? new GridView("stretch size", 2.8, 0.72)
      : new GridView("gallery size", 1.3, 1.14);
    this.species = new Species([], props.userId);
    this.deck = new Deck({
      name: `unsent gallery ${props.projectId} ${props.userId}`,
      next: (holding, signal) => this.deal(holding, signal),
      prepare: (page, signal) => this.show(page, signal),
      save: (save, signal) => this.save(save, signal),
    });
    void this.deck.start();
    setInterval(() => this.state?.detecting && void this.deck.poll(), RETRY_MS);
  }

  address(missed: boolean, again = this.isSecondOpinion): string {
    const query = [missed && "missed", again && "again"].filter(Boolean).join("&");
    return query ? `?${query}` : location.pathname;
  }

  open(dialog: Gallery["dialog"]): void {
    this.dialog = dialog;
    this.deck.emit();
  }

  say(notice: string): void {
    this.notice = notice;
    this.deck.emit();
  }

  settle(page: GalleryPage, id: number, loaded: boolean): void {
    if (page.marks.loaded.has(id)) return;
    this.loadedAt = performance.now();
    if (loaded) page.failed.delete(id);
    else page.failed.add(id);
    if (loaded) page.marks.arrive(id);
    else page.marks.emit();
  }

  /**
   * People vouch only for what they saw, so tiles that are still below the edge are shown first.
   * With `isIncomplete`, no stretch is said to have all its fish boxed.
   */
  confirm(isIncomplete = false): void {
    const page = this.deck.current;
    const looked = Math.min(1000 * this.deck.seconds, performance.now() - this.loadedAt);
    if (!page || page.isLoading || this.following.length || looked < SHORTEST_LOOK_MS) return;
    const { marks } = page;
    this.view.zoom(false);
    if (marks.below) {
      marks.moveTo(marks.seen + this.view.page - 1);
      return;
    }
    this.notice = "";
    page.joining = null;
    if (isIncomplete) marks.set(marks.where(undefined), REJECTED);
    void this.deck.submit(page.answer());
  }

  /** The first call picks a tile, and the second the other piece of its fish. */
  join(page: GalleryPage, place: number): void {
    const first = page.joining;
    page.joining = first === null ? place : null;
    const obstacle = first === null || first === place ? "" : page.obstacleToJoining(first, place);
    if (first !== null && first !== place && !obstacle) page.join(first, place);
    this.say(obstacle);
  }

  async addSpecies(name: string): Promise<number | undefined> {
    try {
      const params = { path: { project_id: this.props.projectId } };
      const { id, ...taxon } = await unwrap(
        api.POST("/api/projects/{project_id}/taxa/", { params, body: { name } }),
      );
      this.species = new Species(
        [...this.species.all, { id, name: taxon.name, commonName: "" }],
        this.props.userId,
      );
      return id;
    } catch (error) {
      this.say(`${name} was not added. ${reasonOf(error)}`);
    }
  }

  async drawFish(page: GalleryPage, stretch: Stretch, cell: number, box: number[]): Promise<void> {
    const pending = { stretch: stretch.id, cell, box };
    this.following.push(pending);
    this.say("");
    try {
      const params = { path: { gallery_stretch_id: stretch.id } };
      const body = { frame: stretch.loop.frames[cell] ?? stretch.first, box };
      page.drawn.push(
        await unwrap(api.POST("/api/gallery/stretches/{gallery_stretch_id}/fish/", { params, body })),
      );
      this.waiting++;
    } catch (error) {
      this.notice = `That fish was not saved. ${reasonOf(error)}`;
    }
    this.following = this.following.filter((each) => each !== pending);
    if (this.playback.held?.loop === stretch.loop) this.playback.release();
    this.deck.emit();
  }

  async dropLastFish(page: GalleryPage): Promise<void> {
    const fish = page.drawn.pop();
    if (!fish) return;
    try {
      const params = { path: { drawn_fish_id: fish.id } };
      await unwrap(api.DELETE("/api/gallery/fish/{drawn_fish_id}/", { params }));
      this.waiting--;
    } catch (error) {
      page.drawn.push(fish);
      this.notice = reasonOf(error);
    }
    this.deck.emit();
  }

  private async deal(holding: number[], signal: AbortSignal): Promise<GalleryPage | null> {
    const { projectId, video } = this.props;
    const body = { holding, video: video?.id, missed: this.isSearch, second_opinion: this.isSecondOpinion };
    const params = { path: { project_id: projectId } };
    this.state = await unwrap(api.POST("/api/projects/{project_id}/gallery/", { params, body, signal }));
    this.waiting = this.state.waiting;
    this.playback.pictures.preload(this.state.loops);
    return this.state.page === null ? null : new GalleryPage(this.state.page);
  }

  /** Names are suggested as late as can be, so that they have learnt from the page before. */
  private async show(page: GalleryPage, signal: AbortSignal): Promise<GalleryPage | null> {
    if (page.marks.canUndo || page.drawn.length) return page;
    const { tiles, stretches, taxa, names_pending } = await unwrap(
      api.GET(PAGE_PATH, { params: { path: { page_id: page.id } }, signal }),
    );
    this.species = new Species(taxa, this.props.userId);
    this.namesPending = names_pending;
    return tiles.length || stretches.length ? new GalleryPage(page.id, tiles, stretches) : null;
  }

  private async save({ screen, answer }: Save<Answer>, signal: AbortSignal): Promise<void> {
    const options = { params: { path: { page_id: screen } }, signal };
    const { left_alone: count } = await unwrap(
      answer ? api.PUT(PAGE_PATH, { ...options, body: answer }) : api.DELETE(PAGE_PATH, options),
    );
    if (!count) return;
    this.notice = answer
      ? `${counted(count, "answer")} came too late: the track had been answered elsewhere, or its video or species has gone.`
      : `${counted(count, "fish", "fish")} that you have edited since will stay as edited.`;
  }
}
