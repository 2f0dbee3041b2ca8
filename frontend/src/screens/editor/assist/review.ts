import { hitShape, type ImagePoint } from "../../../geometry";
import {
  acceptProposal,
  type Direction,
  firstFrame,
  joinProposal,
  type Keyframe,
  lastFrame,
  type Proposal,
  rejectProposal,
  setSpecies,
  stateAt,
  type Track,
  type UndoStep,
} from "../../../model";
import type { FishDescribing } from "../describing";
import type { EditorState } from "../state";
import { searchAdvice } from "../words";
import { Detector } from "./detector";

/** Going through the detector's proposals. A proposal or a fish is in hand, never both, so keys have one meaning. */
export class ProposalReview {
  readonly detector: Detector;
  private picked: Proposal | null = null;
  /** Kept as a list, so that undoing an acceptance falls back on the fish before it. */
  private readonly recentFish: string[] = [];
  private chosenCertainty: number | null = null;
  private known = { inputs: [] as unknown[], undecided: [] as Proposal[], open: [] as Proposal[] };

  constructor(
    private readonly editor: EditorState,
    private readonly describing: FishDescribing,
    private readonly putToolDown: () => void,
  ) {
    this.detector = new Detector(editor);
  }

  /** The least certainty shown. */
  get certainty(): number {
    return this.chosenCertainty ?? this.detector.offer?.default_certainty ?? 0;
  }

  set certainty(certainty: number) {
    this.chosenCertainty = certainty;
    this.editor.changed.emit();
  }

  /** The proposals on offer, in order of time. The same array until they may have changed. */
  get open(): readonly Proposal[] {
    return this.sorted().open;
  }

  /** How many more a lower certainty would show. */
  get belowCertainty(): number {
    return this.sorted().undecided.length - this.open.length;
  }

  get current(): Proposal | null {
    const { picked } = this;
    return picked && this.editor.selected === null && this.open.includes(picked) ? picked : null;
  }

  /** The fish that a proposal can be added to: the last one selected or accepted. */
  get partner(): string | null {
    return this.recentFish.findLast((key) => this.editor.store.track(key)) ?? null;
  }

  shownAt(frame: number): (Keyframe & { proposal: Proposal })[] {
    return this.open.flatMap((proposal) => {
      const state = stateAt(proposal.track, frame);
      return state ? { ...state, proposal } : [];
    });
  }

  at(point: ImagePoint, reach: number): Proposal | null {
    return hitShape(this.shownAt(this.editor.frame), point, reach)?.proposal ?? null;
  }

  pick(proposal: Proposal | null): void {
    const { editor } = this;
    if (proposal) {
      if (editor.selected !== null) this.recentFish.push(editor.selected);
      this.putToolDown();
      editor.select(null);
    }
    this.picked = proposal;
    editor.changed.emit();
  }

  /** Jump to the next proposal, round the end of the video if need be. */
  advance(direction: Direction): void {
    const { current, editor } = this;
    const { target } = editor.player;
    const inSight = current && firstFrame(current.track) <= target && target <= lastFrame(current.track);
    const next =
      direction > 0
        ? (this.open.find(({ track }) => lastFrame(track) >= target) ?? this.open[0])
        : (this.open.findLast(({ track }) => firstFrame(track) <= target) ?? this.open.at(-1));
    if (inSight) this.moveOn(current, direction);
    else if (next) this.reveal(next);
  }

  accept(taxon?: number | null): void {
    this.decide((proposal) => {
      this.recentFish.push(this.copy(proposal, taxon));
    });
  }

  /** Accept it and stay, with the new fish selected. */
  fix(): void {
    if (this.current) this.editor.select(this.copy(this.current));
  }

  reject(): void {
    this.decide((proposal) => rejectProposal(this.editor.store, proposal));
  }

  join(): void {
    const { partner } = this;
    if (partner === null) return;
    this.decide((proposal) => joinProposal(this.editor.store, proposal, partner, this.fishUnder(proposal)));
  }

  /** The person's fish that a proposal follows, the surest first. */
  fishUnder(proposal: Proposal): Track[] {
    return this.detector.proposals.fishUnder(this.editor.store, proposal);
  }

  /** Go back to the proposal that an undone step has put on offer again. Returns whether there was one. */
  revisit({ changes }: UndoStep): boolean {
    const lineages = changes.flatMap(({ verdict, tracks = [] }) => [
      verdict?.lineage,
      ...tracks.map(({ before, after }) => (after ? undefined : before?.lineage)),
    ]);
    const proposal = this.open.find(({ lineage }) => lineages.includes(lineage));
    if (proposal) this.reveal(proposal);
    return Boolean(proposal);
  }

  /** Returns the key of the fish that it now is: a new one, or the one that the person had marked there. */
  private copy(proposal: Proposal, named?: number | null): string {
    const { editor } = this;
    const { store } = editor;
    const drawn = this.fishUnder(proposal);
    const [own] = drawn;
    const taxon = named === undefined ? (own?.taxon ?? proposal.track.taxon ?? editor.nextTaxon) : named;
    if (!own)
      return this.describing.describeNew(() => acceptProposal(store, proposal, taxon), "Accept proposal");
    store.transact("Accept proposal", () => {
      joinProposal(store, proposal, own.key, drawn);
      setSpecies(store, own.key, taxon);
    });
    editor.say(`That is ${editor.nameOf(own.key).toLowerCase()}, which now has the proposal's frames too.`);
    return own.key;
  }

  private decide(edit: (proposal: Proposal) => void): void {
    const { current } = this;
    if (!current) return;
    edit(current);
    this.moveOn(current, 1);
  }

  private moveOn(from: Proposal, direction: Direction): void {
    const { all } = this.detector.proposals;
    const [ordered, open] = [direction > 0 ? all : all.toReversed(), new Set(this.open)];
    const next = [...ordered.slice(ordered.indexOf(from) + 1), ...ordered].find((proposal) =>
      open.has(proposal),
    );
    if (next) this.reveal(next);
    else
      this.editor.say(
        `That was the last proposal. ${searchAdvice(this.editor)} to look for fish that the detector missed.`,
      );
  }

  /** Shown halfway along, since at either end a fish is often half out of view. */
  private reveal(proposal: Proposal): void {
    const { frame, box } = proposal.samples[proposal.samples.length >> 1] as Keyframe;
    this.pick(proposal);
    this.editor.player.goTo(frame);
    this.editor.viewport.keepInView(box);
  }

  private sorted(): ProposalReview["known"] {
    const { store, session } = this.editor;
    const { proposals } = this.detector;
    const inputs = [
      proposals,
      store.tracks(),
      store.rejected.size,
      store.lastStep,
      session.loading,
      this.certainty,
    ];
    if (inputs.some((input, i) => input !== this.known.inputs[i])) {
      // Until the person's own fish have loaded, there is no telling which proposals they have dealt with.
      const undecided = session.loading ? [] : proposals.undecided(store);
      this.known = {
        inputs,
        undecided,
        open: undecided.filter(({ certainty }) => certainty >= this.certainty),
      };
    }
    return this.known;
  }
}
