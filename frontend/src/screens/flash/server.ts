import { api, type Schemas, unwrap } from "../../api/client";
import { RetryingConnection } from "../../games/connection";
import type { Click } from "./album";
import { loadPack, type Pack } from "./pack";

export type Attempt = Schemas["FlashAttempt"];
export type Deal = Schemas["FlashDeal"];
export type GameState = Schemas["FlashState"];
export type News = Schemas["FlashNews"];
export type Summary = Schemas["FlashSummary"];

/** A click that arrives 5 s late earns nothing, so a request that hangs is soon sent again. */
const CLICK_PATIENCE_MS = 2000;

const attemptPath = (id: number) => ({ path: { attempt_id: id } });

/** The game's API. Every call outlasts a dropped network. */
export class Server {
  readonly line = new RetryingConnection();
  private readonly params;

  constructor(readonly session: number) {
    this.params = { path: { session_id: session } };
  }

  state(): Promise<GameState> {
    return this.line.persist((signal) =>
      unwrap(api.GET("/api/flash/sessions/{session_id}/", { params: this.params, signal })),
    );
  }

  news(): Promise<News> {
    return this.line.persist((signal) =>
      unwrap(api.POST("/api/flash/sessions/{session_id}/news/", { params: this.params, signal })),
    );
  }

  deal(level: number): Promise<Deal> {
    const request = { params: this.params, body: { level } };
    return this.line.persist((signal) =>
      unwrap(api.POST("/api/flash/sessions/{session_id}/attempts/", { ...request, signal })),
    );
  }

  pack(pack: Pack, onBytes: (bytes: number) => void): Promise<Blob[]> {
    return this.line.persist(() => loadPack(pack, onBytes));
  }

  start(id: number): Promise<Schemas["FlashStarted"]> {
    return this.line.persist((signal) =>
      unwrap(api.POST("/api/flash/attempts/{attempt_id}/start/", { params: attemptPath(id), signal })),
    );
  }

  /** Says how many pictures have been shown. It is sent even if the page is closing. */
  report(what: "tick" | "pause", id: number, shown: number): Promise<Attempt> {
    const request = { params: attemptPath(id), body: { shown }, keepalive: true };
    return this.line.persist(
      (signal) => unwrap(api.POST(`/api/flash/attempts/{attempt_id}/${what}/`, { ...request, signal })),
      CLICK_PATIENCE_MS,
    );
  }

  shoot(id: number, clicks: Click[]): Promise<Schemas["FlashScored"]> {
    const request = { params: attemptPath(id), body: { clicks }, keepalive: true };
    return this.line.persist(
      (signal) => unwrap(api.POST("/api/flash/attempts/{attempt_id}/clicks/", { ...request, signal })),
      CLICK_PATIENCE_MS,
    );
  }

  end(id: number, shown: number): Promise<Summary> {
    const request = { params: attemptPath(id), body: { shown } };
    return this.line.persist((signal) =>
      unwrap(api.POST("/api/flash/attempts/{attempt_id}/end/", { ...request, signal })),
    );
  }
}
