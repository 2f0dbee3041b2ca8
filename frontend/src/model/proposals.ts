/** The detector's tracks, and what a person may do with one. */
import { iou } from "../geometry";
import { replaceTracks, requireTrack } from "./operations";
import { mergeTracks } from "./split-merge";
import { type Store, TrackIndex } from "./store";
import { firstFrame, type Keyframe, lastFrame, Origin, randomKey, stateAt, type Track } from "./track";

export interface Proposal {
  readonly track: Track;
  /** What an accepted copy, or a rejection, calls it. */
  readonly lineage: string;
  readonly certainty: number;
  /** Sightings spread evenly along it, which stand for the whole. */
  readonly samples: readonly Keyframe[];
}

const SAMPLES = 15;
const MAX_KEY_LENGTH = 64;
/** People's boxes are looser than the detector's, so this is below the 0.5 of a benchmark. */
const SAME_FISH_IOU = 0.3;
const COVERED_SHARE = 2 / 3;
/** A fish that the detector lost for longer than this may really have been out of view. */
const BRIDGED_FRAMES = 25;

export function proposalOf(track: Track): Proposal {
  const seen = track.keyframes.filter(({ outside }) => !outside);
  const certainty = seen.reduce((sum, keyframe) => sum + (keyframe.certainty ?? 1), 0) / seen.length;
  const length = Math.min(SAMPLES, seen.length);
  const samples = Array.from(
    { length },
    (_, i) => seen[Math.floor(((i + 0.5) * seen.length) / length)] as Keyframe,
  );
  return { track, lineage: track.lineage, certainty, samples };
}

/** Proposals in order of time, which knows those that a ground truth has dealt with. */
export class ProposalSet {
  readonly all: readonly Proposal[];
  private readonly index = new TrackIndex();
  private readonly samples = new Map<Track, readonly Keyframe[]>();
  // Tracks never change in place, so an edit costs one track's comparison and not every track's.
  private readonly matches = new WeakMap<Track["keyframes"], Keyframe[]>();

  constructor(proposals: readonly Proposal[]) {
    this.all = proposals.toSorted((a, b) => firstFrame(a.track) - firstFrame(b.track));
    for (const { track, samples } of this.all) {
      this.index.put(track.key, track);
      this.samples.set(track, samples);
    }
  }

  /** Those not accepted, not rejected, and not already covered by the person's own fish. */
  undecided(store: Store): Proposal[] {
    const accepted = new Set(store.tracks().map(({ lineage }) => lineage));
    const matched = new Set(store.tracks().flatMap((track) => this.samplesUnder(track)));
    return this.all.filter(
      ({ lineage, samples }) =>
        !accepted.has(lineage) &&
        !store.rejected.has(lineage) &&
        samples.filter((sample) => matched.has(sample)).length < COVERED_SHARE * samples.length,
    );
  }

  private samplesUnder(own: Track): Keyframe[] {
    const samples =
      this.matches.get(own.keyframes) ??
      this.index
        .within(firstFrame(own), lastFrame(own) + 1)
        .flatMap((track) => this.samples.get(track) ?? [])
        .filter(({ frame, box }) => {
          const state = stateAt(own, frame);
          return state && iou(state.box, box) >= SAME_FISH_IOU;
        });
    this.matches.set(own.keyframes, samples);
    return samples;
  }
}

/** The same in every tab, so that the server knows one proposal accepted twice for one fish. */
function proposalKey(store: Store, lineage: string): string {
  return lineage && lineage.length <= MAX_KEY_LENGTH && !store.track(lineage) ? lineage : randomKey();
}

/** Copy a proposal into the ground truth, and return the new fish's key. */
export function acceptProposal(store: Store, { track, lineage }: Proposal, taxon: number | null): string {
  const key = proposalKey(store, lineage);
  const keyframes = track.keyframes.map((keyframe) => ({ ...keyframe, origin: Origin.accepted }));
  replaceTracks(store, "Accept proposal", {
    [key]: { key, taxon, attributes: {}, lineage, conflictOf: "", keyframes },
  });
  return key;
}

export function rejectProposal(store: Store, { lineage }: Proposal): void {
  store.commit("Reject proposal", { verdict: { lineage, rejected: true } });
}

/** Make a proposal part of a fish, whose own shapes win where both have one. A short gap is interpolated. */
export function joinProposal(store: Store, proposal: Proposal, key: string): void {
  store.transact("Add proposal to fish", () => {
    const own = requireTrack(store, key);
    const taxon = own.taxon ?? proposal.track.taxon;
    mergeTracks(store, key, acceptProposal(store, proposal, taxon), { taxon, prefer: key });
    const merged = requireTrack(store, key);
    const meant = new Set(own.keyframes.filter(({ outside }) => outside).map(({ frame }) => frame));
    const keyframes = merged.keyframes.filter(({ frame, outside }, i) => {
      const gap = (merged.keyframes[i + 1]?.frame ?? Infinity) - frame;
      return !outside || meant.has(frame) || gap > BRIDGED_FRAMES;
    });
    replaceTracks(store, "Bridge", { [key]: { ...merged, keyframes } });
    // A track names one lineage, so this is what keeps the piece from being offered again.
    rejectProposal(store, proposal);
  });
}
