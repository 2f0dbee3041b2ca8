import type { Schemas } from "../../api/client";
import { type Excerpt, sightingsOf } from "../../excerpts/excerpt";
import type { VideoInfo } from "../../player/video";

export type Verdict = "accepted" | "discarded";

export interface Sample {
  /** The same for the same species on the same frames, whichever rule found them. */
  key: string;
  video: { id: number };
  start: number;
  stop: number;
  /** A saved sample has a way to fetch it, until it is first shown. */
  excerpt: Excerpt | (() => Promise<Excerpt>);
}

function placed(id: number, start: number, stop: number, taxa: readonly (string | null)[]) {
  return { key: JSON.stringify([id, start, stop, [...taxa].sort()]), video: { id }, start, stop };
}

export function excerptOf({ video, playable, start, stop, tracks }: Schemas["BehaviourExcerpt"]): Excerpt {
  const info = video as unknown as VideoInfo;
  return {
    video: playable ? info : { ...info, playbackUrl: "" },
    start,
    stop,
    fish: tracks.map(sightingsOf),
  };
}

export function sampleOf(found: Schemas["BehaviourExcerpt"]): Sample {
  const excerpt = excerptOf(found);
  const taxa = found.tracks.map((track) => track.taxon);
  return { ...placed(excerpt.video.id, found.start, found.stop, taxa), excerpt };
}

export function savedSample(row: Schemas["BehaviourSample"], excerpt: () => Promise<Excerpt>): Sample {
  return { ...placed(row.video, row.start, row.stop, row.taxa), excerpt };
}

const overlap = (a: Sample, b: Sample) => a.video.id === b.video.id && a.start < b.stop && b.start < a.stop;

/** Every verdict given on this page. Trying another rule hides those it does not match, and loses none. */
export class Picks {
  readonly verdicts = new Map<string, Verdict>();
  /** For each rule's signature, the samples last shown under it. */
  private readonly shown = new Map<string, readonly Sample[]>();

  /** What to show: the samples found, after any others that were judged under this rule. */
  show(rule: string, found: readonly Sample[]): Sample[] {
    const before = this.shown.get(rule) ?? [];
    const judged = before.filter((sample) => this.verdicts.has(sample.key));
    const known = new Map(before.map((sample) => [sample.key, sample]));
    // One rule's excerpts overlap only if the tracks have changed since, and then it is the same event.
    const fresh = found
      .filter((sample) => !judged.some((old) => old.key !== sample.key && overlap(old, sample)))
      .map((sample) => known.get(sample.key) ?? sample);
    const samples = [...judged.filter((sample) => !fresh.includes(sample)), ...fresh];
    this.shown.set(rule, samples);
    return samples;
  }

  /** Forget which samples each rule matched, but not the verdicts. */
  forgetMatches(): void {
    this.shown.clear();
  }
}
