import type { Schemas } from "../../api/client";

export type Click = Schemas["FlashClickRequest"];
export type Scored = Schemas["FlashPhoto"];
/** A click, with its outcome and points once the server has judged it. */
export type Photo = Click & Partial<Scored>;

const [PERFECT, GREAT] = [90, 65];
/** The score, over the target, that earns each star. */
const STARS = [1, 2, 4];
const WORDS = { miss: "No fish?", repeat: "Got that one", spray: "Aim first!", timing: "Too late" };

export function grade({ points }: Photo): "waiting" | "none" | "good" | "perfect" {
  if (points === undefined) return "waiting";
  return points >= PERFECT ? "perfect" : points > 0 ? "good" : "none";
}

export function remark({ outcome, points = 0 }: Photo): string {
  if (outcome && outcome !== "hit") return WORDS[outcome];
  return points >= PERFECT ? "Perfect!" : points >= GREAT ? "Great!" : "";
}

export const starScores = (target: number): number[] =>
  STARS.map((times) => Math.round((times * target) / 10) * 10);
export const stars = (score: number, target: number): number =>
  starScores(target).filter((needed) => score >= needed).length;

/** The photos of one try at a level, in the order taken. */
export class Album {
  readonly photos: Photo[];

  constructor(earlier: readonly Scored[]) {
    this.photos = [...earlier];
  }

  add(click: Omit<Click, "number">): void {
    this.photos.push({ ...click, number: Math.max(-1, ...this.photos.map((photo) => photo.number)) + 1 });
  }

  settle(judged: readonly Scored[]): void {
    for (const photo of this.waiting)
      Object.assign(
        photo,
        judged.find(({ number }) => number === photo.number),
      );
  }

  get waiting(): Photo[] {
    return this.photos.filter((photo) => !photo.outcome);
  }

  get score(): number {
    return this.photos.reduce((sum, photo) => sum + (photo.points ?? 0), 0);
  }

  /** Hits since the last miss. Shooting one fish twice is no miss. */
  get run(): number {
    const missed = this.photos.findLastIndex(({ outcome }) => outcome === "miss" || outcome === "spray");
    return this.photos.slice(missed + 1).filter(({ outcome }) => outcome === "hit").length;
  }

  best(count: number): Photo[] {
    const hits = this.photos.filter((photo) => photo.points);
    return hits.sort((a, b) => (b.points ?? 0) - (a.points ?? 0)).slice(0, count);
  }
}
