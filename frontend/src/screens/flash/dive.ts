import { reasonOf } from "../../api/client";
import { Emitter } from "../../ui/emitter";
import { Loading } from "./loading";
import type { GameState, News, Server, Summary } from "./server";
import { Take } from "./take";

/** The last shots of a level must not land on the buttons that take its place. */
const SETTLE_MS = 1000;

export type BonusKind = "follow" | "match";
export const BONUS_AFTER: Partial<Record<number, BonusKind>> = { 3: "follow", 6: "match" };

export type Scene =
  | { name: "briefing" | "finale" }
  | { name: "level"; take: Take }
  | { name: "summary"; take: Take; summary: Summary }
  | { name: "bonus"; kind: BonusKind; back: Scene }
  | { name: "trouble"; message: string };

/** One game, from the surface to the leaderboards. */
export class Dive extends Emitter {
  scene: Scene = { name: "briefing" };
  game: GameState | null = null;
  news: News | null = null;
  loading: Loading | null = null;
  /** The player has asked for the level that is loading. */
  waiting = false;
  /** The level whose water the player is in. */
  level = 1;
  /** What the bonus level just played has earned. */
  bonusPoints: number | null = null;
  /** The bonus levels played from the final screen, which offers each once. */
  readonly encores = new Set<BonusKind>();
  private take: Take | null = null;

  constructor(readonly server: Server) {
    super();
  }

  open(): Promise<void> {
    return this.guard(async () => {
      const game = await this.server.state();
      this.game = game;
      this.loading?.discard();
      this.loading = null;
      this.level = game.attempt?.level ?? game.level;
      if (game.completed && !game.attempt) return this.surface();
      this.brief();
      await this.hearNews();
    });
  }

  brief(): void {
    this.prepare(this.level);
    this.show({ name: "briefing" });
  }

  play(level: number): Promise<void> {
    return this.guard(async () => {
      const loading = this.prepare(level);
      this.waiting = true;
      this.emit();
      const { deal, reel } = await loading.ready;
      if (!this.waiting || this.loading !== loading) return;
      const take = new Take(deal, reel, this.server);
      this.take?.reel.close();
      [this.take, this.loading, this.level, this.news] = [take, null, level, null];
      this.show({ name: "level", take });
      const summary = await take.summary;
      this.game = summary.game;
      const next = summary.game.levels[level - 1]?.passed ? level + 1 : level;
      if (next <= summary.game.levels.length) this.prepare(next);
      await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      this.show({ name: "summary", take, summary });
    });
  }

  startBonus(kind: BonusKind): void {
    this.show({ name: "bonus", kind, back: this.scene });
  }

  endBonus(points: number): Promise<void> {
    return this.guard(async () => {
      if (this.scene.name !== "bonus") return;
      if (this.scene.back.name === "finale") this.encores.add(this.scene.kind);
      this.show(this.scene.back, points);
      this.game = await this.server.state();
      this.emit();
    });
  }

  surface(): Promise<void> {
    this.level = this.game?.level ?? 1;
    this.show({ name: "finale" });
    return this.guard(() => this.hearNews());
  }

  private async hearNews(): Promise<void> {
    const news = await this.server.news();
    if (!news.photos) return;
    this.news = news;
    this.game = await this.server.state();
    this.emit();
  }

  private prepare(level: number): Loading {
    if (this.loading?.level !== level) {
      this.loading?.discard();
      this.loading = new Loading(level, this.server, this.loading);
      this.loading.subscribe(() => this.emit());
    }
    return this.loading;
  }

  private show(scene: Scene, bonusPoints: number | null = null): void {
    [this.scene, this.waiting, this.bonusPoints] = [scene, false, bonusPoints];
    this.emit();
  }

  private async guard(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.show({ name: "trouble", message: reasonOf(error) });
    }
  }
}
