import { ApiError, api, type Schemas, unwrap } from "../../api/client";
import { RetryingConnection } from "../../games/connection";

export type State = Schemas["QuizState"];
export type Query = Schemas["QuizQuery"];
export type Card = Schemas["QuizCard"];
export type Verdict = Schemas["QuizVerdict"];

/** The game's API. Every call outlasts a dropped network. */
export class Server {
  readonly line = new RetryingConnection();

  constructor(private readonly session: number) {}

  deal(): Promise<State> {
    const params = { path: { session_id: this.session } };
    return this.line.persist((signal) =>
      unwrap(api.POST("/api/match/sessions/{session_id}/deal/", { params, signal })),
    );
  }

  answer(query: number, card: number | null): Promise<Schemas["QuizAnswered"]> {
    const request = { params: { path: { query_id: query } }, body: { card } };
    return this.line.persist((signal) =>
      unwrap(api.POST("/api/match/queries/{query_id}/answer/", { ...request, signal })),
    );
  }

  picture(url: string): Promise<Blob> {
    return this.line.persist(async (signal) => {
      const reply = await fetch(url, { signal });
      if (!reply.ok) throw new ApiError("A picture is no longer in the game.", reply.status);
      return reply.blob();
    });
  }
}
