import type { Attribute } from "../attributes/attributes";
import type { Input } from "../compare/people";
import type { Player, VideoInfo, Viewport } from "../player";
import { SpeciesList, type Taxon } from "../species/species";
import { Emitter } from "../ui/emitter";
import { FishAddition, type FishCorrection, type RulingSubject } from "./correction";
import { type RulingEntry, Rulings } from "./rulings";
import { type NewRuling, rulingServer } from "./server";

export interface RulingScreenProps {
  video: VideoInfo;
  backUrl: string;
  taxa: Taxon[];
  attributes: Attribute[];
  /** Of the best ground truth's version. */
  id: number;
  inputs: Input[];
}

/** What the screens on which an expert rules have in common. */
export abstract class RulingScreen<Props extends RulingScreenProps = RulingScreenProps> {
  readonly changed = new Emitter();
  readonly viewport: Viewport;
  readonly species: SpeciesList;
  readonly rulings: Rulings;
  /** Rises with every change, for what is too dear to work out on every frame of playback. */
  revision = 0;
  /** The fish being redrawn or added. */
  correction: FishCorrection | null = null;
  dialog: "keys" | "species" | "details" | "gold" | null = null;

  constructor(
    readonly props: Props,
    readonly player: Player,
  ) {
    const { video, taxa } = props;
    this.viewport = player.viewport;
    this.species = new SpeciesList(taxa);
    this.rulings = new Rulings(rulingServer(video.id), `unsent rulings ${video.id}`);
    this.changed.subscribe(() => this.revision++);
    this.rulings.changed.subscribe(() => this.changed.emit());
  }

  abstract get subject(): RulingSubject | undefined;

  /** Whether the version on show can be ruled on. */
  abstract get canRule(): boolean;

  get addition(): FishAddition | null {
    return this.correction instanceof FishAddition ? this.correction : null;
  }

  set<Self extends RulingScreen>(this: Self, values: Partial<Self>): void {
    Object.assign(this, values);
    this.changed.emit();
  }

  rule(verdict: Omit<NewRuling, keyof RulingSubject["anchor"]>): void {
    const subject = this.correction?.subject ?? this.subject;
    this.correction = null;
    if (!subject) return;
    const { anchor, place } = subject;
    const { start = place.start, stop = place.stop } = verdict;
    this.rulings.rule({ ...anchor, ...verdict }, { ...place, start, stop });
  }

  /** Name the fish being added, which saves it, or rename the one in hand. */
  name(taxon: number | null): void {
    const { addition } = this;
    if (!addition) this.rule({ verdict: "rename", taxon });
    else if (addition.place) {
      this.correction = null;
      this.rulings.rule({ verdict: "edit", keyframes: addition.wire, taxon }, addition.place);
    }
  }

  takeBack(entry: RulingEntry): void {
    this.rulings.takeBack(entry);
    this.show(entry);
  }

  /** Go to where a ruling was made. */
  show(entry: RulingEntry): void {
    this.player.goTo(entry.frame);
  }
}
