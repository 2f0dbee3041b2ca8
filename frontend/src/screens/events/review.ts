import { api, reasonOf, type Schemas, unwrap } from "../../api/client";
import { type Excerpt, sightingsOf } from "../../excerpts/excerpt";
import { Marks } from "../../grid/marks";
import { SaveQueue } from "../../grid/saves";
import type { VideoInfo } from "../../player/video";
import { Emitter } from "../../ui/emitter";

export type EventState = Schemas["EventState"];
export type Verdict = Exclude<EventState, "proposed">;
export type EventCounts = Schemas["EventTally"];

export interface Detection extends Excerpt {
  id: number;
  label: string;
  /** The last state given to it, which may still be on its way to the server. */
  state: EventState;
}

export interface Filter {
  label: string;
  state: EventState | "";
  page: number;
}

export const PAGE_SIZE = 60;

/** A page of detected events. Each change of a mark, undoing included, is saved behind. */
export class EventReview extends Emitter {
  readonly saves: SaveQueue<EventState>;
  events: Detection[] = [];
  marks = new Marks<Verdict>(0);
  tally: EventCounts[] = [];
  total = 0;
  loading = true;
  error = "";
  private asking = new AbortController();

  constructor(
    private readonly project: number,
    public filter: Filter,
  ) {
    super();
    this.saves = new SaveQueue<EventState>(
      `verdicts ${project}`,
      async ({ screen, answer }, signal) => {
        const [params, body] = [{ path: { event_id: screen } }, { state: answer ?? "proposed" }];
        await unwrap(api.PUT("/api/events/{event_id}/verdict/", { params, body, signal }));
      },
      (_, reason) => {
        this.error = `A verdict was not saved: ${reason}`;
      },
    );
    this.saves.subscribe(() => this.emit());
  }

  get hasMore(): boolean {
    return this.filter.page * PAGE_SIZE < this.total;
  }

  /** Events that were just judged leave a filtered list, and the next ones move up into this page. */
  more(): Promise<void> {
    const { state, page } = this.filter;
    const moved = state && this.events.some((event) => event.state !== state);
    return this.show({ page: moved ? page : page + 1 });
  }

  async show(change: Partial<Filter>): Promise<void> {
    this.asking.abort();
    this.asking = new AbortController();
    const { signal } = this.asking;
    this.filter = { ...this.filter, page: 1, ...change };
    this.loading = true;
    this.error = "";
    await this.saves.flush();
    const { label, state, page } = this.filter;
    const path = { project_id: this.project };
    const query = { label, page, page_size: PAGE_SIZE, ...(state && { state }) };
    try {
      const [{ results, count }, tally] = await Promise.all([
        unwrap(api.GET("/api/projects/{project_id}/events/", { params: { path, query }, signal })),
        unwrap(api.GET("/api/projects/{project_id}/events/tally/", { params: { path }, signal })),
      ]);
      if (signal.aborted) return;
      [this.total, this.tally] = [count, tally];
      this.lay(results);
    } catch (error) {
      if (signal.aborted) return;
      this.lay([]);
      this.error = `The events could not be loaded. ${reasonOf(error)}`;
    }
    this.loading = false;
    this.emit();
  }

  private lay(rows: Schemas["DetectedEvent"][]): void {
    this.events = rows.map((row) => ({
      ...row,
      video: row.video as unknown as VideoInfo,
      fish: row.fish.map(sightingsOf),
    }));
    const judged = rows.flatMap(({ state }, place) =>
      state === "proposed" ? [] : [[place, state] as const],
    );
    this.marks = new Marks<Verdict>(rows.length, new Map(judged));
    this.marks.subscribe(() => this.send());
  }

  private send(): void {
    for (const [place, event] of this.events.entries()) {
      const state = this.marks.settledAt(place) ?? "proposed";
      if (state === event.state) continue;
      const counts = this.tally.find(({ label }) => label === event.label);
      if (counts) {
        counts[event.state]--;
        counts[state]++;
      }
      event.state = state;
      this.saves.add({ screen: event.id, answer: state });
    }
    this.emit();
  }
}
