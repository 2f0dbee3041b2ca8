import { ApiError, reasonOf } from "../../api/client";
import { sound } from "../../games/sound";
import { Emitter } from "../../ui/emitter";
import { Pictures } from "./pictures";
import type { Query, Server, State, Verdict } from "./server";

export const MOST_POINTS = 3;
const NOT_FOUND = 404;

export interface Turn {
  name: "turn";
  query: Query;
  /** A card's id, or null for "others". */
  choice?: number | null;
  verdict?: Verdict;
}
type Scene = { name: "briefing" | "finale" } | { name: "trouble"; message: string } | Turn;

/** One session, from its briefing to its leaderboards. */
export class Quiz extends Emitter {
  readonly pictures: Pictures;
  state: State | null = null;
  scene: Scene = { name: "briefing" };
  /** Full marks in a row. */
  run = 0;
  private busy = false;

  constructor(readonly server: Server) {
    super();
    this.pictures = new Pictures(server);
  }

  open(): Promise<void> {
    return this.attempt(async () => {
      const state = this.receive(await this.server.deal());
      this.scene = { name: state.queries.length ? "briefing" : "finale" };
    });
  }

  next(): Promise<void> {
    return this.attempt(() => this.show());
  }

  async choose(choice: number | null): Promise<void> {
    const turn = this.scene;
    if (turn.name !== "turn" || turn.choice !== undefined) return;
    await this.attempt(async () => {
      sound.wake();
      turn.choice = choice;
      this.emit();
      const { verdict, state } = await this.server.answer(turn.query.id, choice);
      this.receive(state);
      if (verdict.species) await this.pictures.load(verdict.species.picture);
      Object.assign(turn, { verdict, choice: verdict.choice });
      this.run = verdict.points === MOST_POINTS ? this.run + 1 : 0;
      if (verdict.points) sound.hit(this.run);
      else sound.miss();
    });
  }

  private async show(): Promise<void> {
    const query = this.state?.queries[0];
    if (query) await this.pictures.loadQuery(query);
    else sound.win();
    this.scene = query ? { name: "turn", query } : { name: "finale" };
  }

  private receive(state: State): State {
    this.state = state;
    // A picture that fails now is asked for again when its turn comes.
    for (const query of state.queries) this.pictures.loadQuery(query).catch(() => {});
    return state;
  }

  private async attempt(step: () => Promise<void>): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    try {
      await step().catch(async (error) => {
        // An admin has taken pictures out of the game, so the rest of it is dealt again.
        if (!(error instanceof ApiError && error.status === NOT_FOUND)) throw error;
        this.receive(await this.server.deal());
        await this.show();
      });
    } catch (error) {
      this.scene = { name: "trouble", message: reasonOf(error) };
    }
    this.busy = false;
    this.emit();
  }
}
