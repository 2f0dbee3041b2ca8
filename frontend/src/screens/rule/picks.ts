import type { Schemas } from "../../api/client";
import { type Excerpt, sightingsOf } from "../../excerpts/excerpt";
import type { VideoInfo } from "../../player/video";

export type Verdict = "accepted" | "discarded";

export interface Sample extends Excerpt {
  /** The same for the same species on the same frames, whichever rule found them. */
  key: string;
}

export function sampleOf({ video, playable, start, stop, tracks }: Schemas["BehaviourExcerpt"]): Sample {
  const info = video as unknown as VideoInfo;
  return {
    key: JSON.stringify([info.id, start, stop, tracks.map((track) => track.taxon).sort()]),
    video: playable ? info : { ...info, playbackUrl: "" },
    start,
    stop,
    fish: tracks.map(sightingsOf),
  };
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
