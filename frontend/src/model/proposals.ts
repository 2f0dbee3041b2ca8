/** The detector's tracks, and what a person may do with one. */
import { boxContains, centre, iou, isDot } from "../geometry";
import { intersect, union } from "./coverage";
import { boxOverlap, SAME_FISH_OVERLAP, SAME_PLACE_OVERLAP } from "./events";
import { replaceTracks, requireTrack } from "./operations";
import { joinKeyframes, withoutFrames } from "./split-merge";
import { type Store, TrackIndex } from "./store";
import {
  firstFrame,
  type Keyframe,
  lastFrame,
  Origin,
  presence,
  randomKey,
  stateAt,
  type Track,
} from "./track";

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

/** Some frames on which both tracks are present, spread evenly. */
function sharedFrames(a: Track, b: Track): number[] {
  const shared = intersect(presence(a), presence(b));
  const frames = shared.flatMap(([start, stop]) => Array.from({ length: stop - start }, (_, i) => start + i));
  return frames.filter((_, i) => i % Math.ceil(frames.length / SAMPLES) === 0);
}

/** The mean overlap of a person's fish and a proposal on these frames, or 0 unless they are one fish on half of them. */
function fitOn(frames: readonly number[], own: Track, proposed: Track): number {
  const overlaps = frames.flatMap((frame) => {
    const [mark, guess] = [stateAt(own, frame), stateAt(proposed, frame)];
    if (!mark || !guess) return [];
    const overlap = boxOverlap(mark.box, guess.box);
    if (isDot(mark)) return boxContains(guess.box, centre(mark.box)) ? overlap : [];
    // The detector repeats itself closely, so a proposal that only touches an accepted one is another fish.
    return overlap >= (mark.origin === Origin.accepted ? SAME_PLACE_OVERLAP : SAME_FISH_OVERLAP)
      ? overlap
      : [];
  });
  if (!overlaps.length || 2 * overlaps.length < frames.length) return 0;
  return overlaps.reduce((sum, overlap) => sum + overlap) / frames.length;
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

  /**
   * The person's fish that are this proposal's fish, the surest first. In a crowd a mark touches several proposals,
   * and belongs to the one that fits it best.
   */
  fishUnder(store: Store, { track }: Proposal): Track[] {
    const [start, stop] = [firstFrame(track), lastFrame(track) + 1];
    const fits = store.tracksWithin(start, stop).flatMap((own) => {
      const frames = sharedFrames(own, track);
      const fit = fitOn(frames, own, track);
      const isRival = (other: Track) => other !== track && fitOn(frames, own, other) > fit;
      return fit > 0 && !this.index.within(start, stop).some(isRival) ? { own, fit, frames } : [];
    });
    // Two marks on one frame are two fish, and the proposal is only one of them.
    const found: Track[] = [];
    for (const { own, frames } of fits.sort((a, b) => b.fit - a.fit))
      if (!found.some((other) => frames.some((frame) => stateAt(other, frame)))) found.push(own);
    return found;
  }

  private samplesUnder(own: Track): Keyframe[] {
    const samples =
      this.matches.get(own.keyframes) ??
      this.index
        .within(firstFrame(own), lastFrame(own) + 1)
        .flatMap((track) => this.samples.get(track) ?? [])
        .filter(({ frame, box }) => {
          const state = stateAt(own, frame);
          return state && iou(state.box, box) >= SAME_FISH_OVERLAP;
        });
    this.matches.set(own.keyframes, samples);
    return samples;
  }
}

/** The same in every tab, so that the server knows one proposal accepted twice for one fish. */
function proposalKey(store: Store, lineage: string): string {
  return lineage && lineage.length <= MAX_KEY_LENGTH && !store.track(lineage) ? lineage : randomKey();
}

const acceptedCopy = ({ track }: Proposal): Track => ({
  ...track,
  keyframes: track.keyframes.map((keyframe) => ({ ...keyframe, origin: Origin.accepted })),
});

/** Copy a proposal into the ground truth, and return the new fish's key. */
export function acceptProposal(store: Store, proposal: Proposal, taxon: number | null): string {
  const { lineage } = proposal;
  const key = proposalKey(store, lineage);
  const { keyframes } = acceptedCopy(proposal);
  replaceTracks(store, "Accept proposal", {
    [key]: { key, taxon, attributes: {}, lineage, conflictOf: "", keyframes },
  });
  return key;
}

export function rejectProposal(store: Store, { lineage }: Proposal): void {
  store.commit("Reject proposal", { verdict: { lineage, rejected: true } });
}

/**
 * Make a proposal part of a fish, whose own boxes and contours win where both have one. A short gap is interpolated.
 * `drawn` are the person's fish that the proposal follows. It adds nothing on a frame where one of them is.
 */
export function joinProposal(
  store: Store,
  proposal: Proposal,
  key: string,
  drawn: readonly Track[] = [],
): void {
  const own = requireTrack(store, key);
  const taken = union(drawn.filter((track) => track.key !== key).flatMap(presence), []);
  const piece = withoutFrames(acceptedCopy(proposal), taken);
  store.transact("Add proposal to fish", () => {
    if (piece) {
      const meant = new Set(own.keyframes.filter(({ outside }) => outside).map(({ frame }) => frame));
      const keyframes = joinKeyframes(withDotsSized(own, piece), piece).filter(
        ({ frame, outside }, i, all) => {
          const back = all[i + 1]?.frame ?? Infinity;
          const isBridged = back - frame <= BRIDGED_FRAMES && !intersect([[frame, back]], taken).length;
          return !outside || meant.has(frame) || !isBridged;
        },
      );
      const [taxon, lineage] = [own.taxon ?? piece.taxon, own.lineage || proposal.lineage];
      // Saved as an acceptance and a merge, so that it conflicts with another tab's use of the same proposal.
      const copy = acceptProposal(store, proposal, taxon);
      replaceTracks(store, "Merge", { [key]: { ...own, taxon, lineage, keyframes }, [copy]: null });
    }
    // A track names one lineage, so this is what keeps the piece from being offered again.
    rejectProposal(store, proposal);
  });
}

/** A dot among boxes would shrink its fish for one frame, so it takes the proposal's shape. */
function withDotsSized(own: Track, piece: Track): Track {
  const keyframes = own.keyframes.map((keyframe) => {
    const state = isDot(keyframe) && !keyframe.outside && stateAt(piece, keyframe.frame);
    return state
      ? { ...keyframe, box: state.box, contour: state.contour, origin: Origin.accepted }
      : keyframe;
  });
  return { ...own, keyframes };
}
