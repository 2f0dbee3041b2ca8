import { reasonOf } from "../../../api/client";
import { ProposalSet, proposalOf, type Track } from "../../../model";
import type { FrameWindow } from "../../../player";
import { readTracks } from "../../../sync";
import type { EditorState } from "../state";
import { fetchJob, fetchOffer, type Offer, preannotate } from "./server";

const POLL_MS = 1500;

/** A task is offered only the part of each track that is in its stretch. */
function clipTracks(tracks: readonly Track[], { start, stop }: FrameWindow): Track[] {
  return tracks.flatMap((track) => {
    const keyframes = track.keyframes.filter(({ frame }) => start <= frame && frame < stop);
    const first = keyframes.findIndex(({ outside }) => !outside);
    return first < 0 ? [] : { ...track, keyframes: keyframes.slice(first) };
  });
}

/** What the detector has found in this video, kept up to date while it runs. */
export class Detector {
  /** Null until the server has answered. */
  offer: Offer | null = null;
  proposals = new ProposalSet([]);
  problem = "";
  private timer = 0;

  constructor(private readonly editor: EditorState) {
    if (!editor.editable) return;
    void this.refresh();
    addEventListener("focus", () => this.refresh()); // someone may have run it meanwhile
  }

  async run(stretch: FrameWindow | null): Promise<void> {
    try {
      await preannotate(this.editor.props.video.id, stretch ?? {});
      await this.refresh();
    } catch (error) {
      this.editor.say(reasonOf(error));
    }
  }

  async refresh(): Promise<void> {
    const { editor, offer: old } = this;
    try {
      const offer = await fetchOffer(editor.props.groundTruth);
      if (offer.ground_truth !== (old?.ground_truth ?? null)) {
        const tracks = offer.ground_truth === null ? [] : await readTracks(offer.ground_truth);
        this.proposals = new ProposalSet(clipTracks(tracks, editor.player.bounds).map(proposalOf));
      }
      // Only an admin may read a job that someone else started, as a new video's is.
      const ended = old?.job && !offer.job ? await fetchJob(old.job.id).catch(() => null) : null;
      this.problem = ended?.error ?? "";
      this.offer = offer;
    } catch (error) {
      this.problem = reasonOf(error);
    }
    clearTimeout(this.timer);
    if (this.offer?.job) this.timer = window.setTimeout(() => this.refresh(), POLL_MS);
    editor.changed.emit();
  }
}
