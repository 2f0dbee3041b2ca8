/**
 * The fish in hand. Its four points are the snout and tail, and then either the same in the other camera's view,
 * or the two ends of a known distance. It is saved as soon as all four are the person's own.
 */
import { reasonOf } from "../../api/client";
import { type Box, bounds, distance, hitVertex, type ImagePoint, imagePoint } from "../../geometry";
import { randomKey } from "../../model";
import { Species } from "../../species/species";
import { Emitter } from "../../ui/emitter";
import { Preference } from "../../ui/preference";
import { type Entry, Ledger, type Step } from "./ledger";
import type { Clicks, Figures, FrameFacts, MarkedFish, MeasureProps, MeasureServer } from "./server";

export type View = "main" | "other";

export interface Draft extends Pick<Clicks, "frame" | "taxon" | "named" | "number" | "mark" | "mark_frame"> {
  key: string;
  isStereo: boolean;
  points: ImagePoint[];
  /** The places in `points` of those that the machine put, and that nobody has touched. */
  proposed: number[];
  curves: ImagePoint[][];
  figures: Figures | null;
}

/** The marked fish of one frame, or those of one species, to measure one by one. */
interface Walk {
  frame: number;
  fish: MarkedFish[];
  at: number;
  /** Whether the next new measurement is of the fish `at`. */
  isAimed: boolean;
}

/** Further than this from the frame of its mark, nobody can be sure that it is the same fish. */
const WALK_SECONDS = 10;

export const toPoint = ([x = 0, y = 0]: readonly number[]): ImagePoint => imagePoint(x, y);
export const toBox = ([x = 0, y = 0, w = 0, h = 0]: readonly number[]): Box => ({ x, y, w, h });
const toPairs = (points: readonly ImagePoint[]) =>
  points.map(({ x, y }) => [x, y].map((value) => Math.round(value * 100) / 100));

export class Measuring {
  readonly changed = new Emitter();
  /** Asks for a frame, and perhaps for a part of it to fill the view. */
  readonly sought = new Emitter<[frame: number, box?: Box]>();
  /** Asks the other camera's view to show this part, or with null all of it. */
  readonly otherSought = new Emitter<[box: Box | null]>();
  readonly ledger: Ledger;
  readonly species: Species;
  readonly canStereo: boolean;
  isStereo: boolean;
  /** The frame that the player rests on. Null while it moves. */
  frame: number | null = null;
  draft: Draft | null = null;
  /** The id of somebody else's measurement that is being looked at. */
  viewed: number | null = null;
  /** The place of the point that was touched last. */
  active = 0;
  isDragging = false;
  isProposing = false;
  walk: Walk | null = null;
  notice = "";
  /** For fish that nobody has marked. */
  taxon: number | null = null;
  knownMm: number | null;
  /** Whether a new fish starts with the last one's known distance, as with a fixed scale bar. */
  keepsScale = false;
  private lastScale: ImagePoint[] = [];
  private readonly rememberedMm: Preference<number | null>;
  private readonly facts = new Map<number, FrameFacts>();
  private beforeDrag: Draft | null = null;
  private trials = 0;

  constructor(
    readonly props: MeasureProps,
    private readonly server: MeasureServer,
  ) {
    this.ledger = new Ledger(server, props.video.id, props.user);
    this.species = new Species(props.species, props.user);
    this.isStereo = this.canStereo = props.runs.length > 0 && !props.stereoFault;
    this.rememberedMm = new Preference<number | null>(`known distance ${props.user} ${props.setUpUrl}`, null);
    this.knownMm = this.rememberedMm.value;
    this.ledger.changed.subscribe(() => this.changed.emit());
    this.ledger.overtaken.subscribe((key) => key === this.draft?.key && this.drop());
  }

  set(fields: Partial<Measuring>): void {
    Object.assign(this, fields);
    this.changed.emit();
  }

  factsOf(frame: number | null): FrameFacts | undefined {
    return frame === null ? undefined : this.facts.get(frame);
  }

  /** The measurement that is in hand or being looked at, once it is saved. */
  get entry(): Entry | undefined {
    if (this.draft) return this.ledger.find(this.draft.key);
    return this.ledger.entries.find(({ stored }) => stored?.id === this.viewed);
  }

  /** What stands between the fish in hand and saving it, apart from proposed points. */
  get missing(): "points" | "distance" | null {
    if (!this.draft || this.draft.points.length < 4) return "points";
    return this.draft.isStereo || this.knownMm ? null : "distance";
  }

  get subject(): MarkedFish | undefined {
    return this.walk?.isAimed ? this.walk.fish[this.walk.at] : undefined;
  }

  lengthsOf({ box }: MarkedFish, frame: number): Entry[] {
    return this.ledger.entries.filter(
      ({ clicks }) => clicks.mark_frame === frame && String(clicks.mark) === String(box),
    );
  }

  // Moving about

  async rest(frame: number | null): Promise<void> {
    if (frame === this.frame) return;
    const { walk, draft } = this;
    const { kind, frameRate } = this.props.video;
    const reach = kind === "set" ? 0 : WALK_SECONDS * frameRate;
    if (frame !== null && walk && Math.abs(frame - walk.frame) > reach) this.walk = null;
    if (frame !== null && draft && draft.frame !== frame && this.entry && !draft.proposed.length) this.drop();
    this.set({ frame });
    if (frame !== null) await this.learn(frame);
  }

  /** Read everything again, since another tab may have changed it. */
  async reload(): Promise<void> {
    await Promise.all([this.ledger.load(), this.frame !== null && this.learn(this.frame)]);
  }

  private async learn(frame: number): Promise<FrameFacts | undefined> {
    try {
      this.facts.set(frame, await this.server.frame(frame));
      this.changed.emit();
    } catch (error) {
      if (!this.facts.has(frame)) this.set({ notice: reasonOf(error) });
    }
    return this.facts.get(frame);
  }

  /** Start on a frame's fish of one species, with the first that has no length. */
  async walkThrough(frame: number, taxon: number | null): Promise<void> {
    const fish = (await this.learn(frame))?.fish.filter((each) => each.taxon === taxon) ?? [];
    this.set({ walk: fish.length ? { frame, fish, at: -1, isAimed: false } : null, draft: null });
    if (!this.aimAtUnmeasured()) this.sought.emit(frame);
  }

  aimAt(frame: number, fish: MarkedFish[], at: number): void {
    const chosen = fish[at];
    if (!chosen) return;
    this.drop();
    this.set({ walk: { frame, fish, at, isAimed: true } });
    this.sought.emit(frame, toBox(chosen.box));
    const own = chosen.count === 1 && this.lengthsOf(chosen, frame).find(({ key }) => key);
    if (own) this.open(own);
    else if (chosen.contour && chosen.count === 1) void this.attempt(this.begin(frame), chosen.contour);
  }

  /** The place of the first fish of the walk that lacks a length, from this one on, or -1. */
  unmeasuredFrom(at: number): number {
    const { frame = 0, fish = [] } = this.walk ?? {};
    const measured = (each: MarkedFish) =>
      this.lengthsOf(each, frame).reduce((sum, { clicks }) => sum + clicks.number, 0);
    return fish.findIndex((each, place) => place >= at && measured(each) < each.count);
  }

  private aimAtUnmeasured(): boolean {
    const { walk } = this;
    const next = walk ? this.unmeasuredFrom(walk.at) : -1;
    if (walk && next >= 0) this.aimAt(walk.frame, walk.fish, next);
    return next >= 0;
  }

  /** Take a saved measurement in hand, or only look at it if it cannot be changed. */
  open({ key, clicks, stored }: Entry): void {
    const { points, second_points, scale_mm, other_frame, ...rest } = clicks;
    const ends = points.map(toPoint);
    this.drop();
    this.sought.emit(clicks.frame, ends.length ? bounds(ends) : undefined);
    if (other_frame !== null) this.otherSought.emit(bounds(second_points.map(toPoint)));
    if (!key) {
      this.set({ viewed: stored?.id ?? null });
      return;
    }
    const draft: Draft = {
      ...{ ...rest, key, isStereo: scale_mm === null, points: [...ends, ...second_points.map(toPoint)] },
      ...{ proposed: [], curves: [], figures: null },
    };
    if (this.walk) this.walk.isAimed = false;
    this.set({ draft, active: 0, isStereo: draft.isStereo, knownMm: scale_mm ?? this.knownMm });
    void this.resume(draft, other_frame);
  }

  /** If the sync has changed since, the other view's points are of another moment, and must be put again. */
  private async resume(draft: Draft, otherFrame: number | null): Promise<void> {
    const now = draft.isStereo && (this.factsOf(draft.frame) ?? (await this.learn(draft.frame)));
    if (draft !== this.draft || (now && now.other_frame === null)) return;
    if (now && now.other_frame !== otherFrame) this.keepPoints(draft, 2);
    await this.attempt(draft);
  }

  // Placing points

  /** The places of the points that lie in a view. */
  placesIn(view: View, { isStereo, points }: Draft): number[] {
    return [...points.keys()].filter((place) => (isStereo && place > 1) === (view === "other"));
  }

  /** Returns whether the press took hold of a point. */
  press(view: View, at: ImagePoint, reach: number): boolean {
    const { frame } = this;
    if (frame === null) return false;
    if (this.isStereo && typeof this.factsOf(frame)?.other_frame !== "number") return false;
    this.notice = "";
    if (this.draft?.frame !== frame) this.drop();
    let place = this.draft && this.placeFor(this.draft, view, at, reach);
    if (place === null && view === "main") {
      if (this.draft && (!this.entry || this.draft.proposed.length)) {
        this.set({ notice: "Finish this fish first, or press Esc to drop it." });
        return false;
      }
      const isHit = ({ clicks }: Entry) => hitVertex(clicks.points.map(toPoint), at, reach) !== null;
      const hit = this.ledger.entries.find((each) => each.key && each.clicks.frame === frame && isHit(each));
      if (hit) {
        this.open(hit);
        return false;
      }
      this.begin(frame);
      place = 0;
    }
    if (place === null || !this.draft) return false;
    this.beforeDrag = { ...this.draft };
    Object.assign(this, { active: place, isDragging: true, trials: this.trials + 1 });
    this.drag(at);
    return true;
  }

  /** The point that a press is about: the one under it, the next to be put, or the nearer end of the fish. */
  private placeFor(draft: Draft, view: View, at: ImagePoint, reach: number): number | null {
    const places = this.placesIn(view, draft);
    const here = places.map((place) => draft.points[place] as ImagePoint);
    const within = (pixels: number) => places[hitVertex(here, at, pixels) ?? -1] ?? null;
    const next = draft.points.length;
    const isNextHere = next < 4 && (draft.isStereo && next > 1) === (view === "other");
    const held = within(reach);
    if (held !== null || isNextHere) return held ?? next;
    const [snout, tail] = draft.points;
    if (!snout || !tail || (view === "main" && this.entry)) return null;
    return within(distance(snout, tail) / 3) ?? (view === "main" ? null : this.active === 2 ? 3 : 2);
  }

  private begin(frame: number): Draft {
    const { subject, walk, isStereo } = this;
    const draft: Draft = {
      ...{ key: randomKey(), frame, isStereo, points: [], proposed: [], curves: [], figures: null },
      ...{ taxon: subject?.taxon ?? this.taxon, named: false, number: 1 },
      ...{ mark: subject?.box ?? null, mark_frame: subject && walk ? walk.frame : null },
    };
    this.set({ draft, viewed: null });
    return draft;
  }

  drag(at: ImagePoint): void {
    const { draft, active } = this;
    if (!draft) return;
    draft.points = Object.assign([...draft.points], { [active]: at });
    draft.proposed = draft.proposed.filter((place) => place !== active);
    this.changed.emit();
  }

  cancelDrag(): void {
    if (this.isDragging) this.set({ draft: this.beforeDrag, isDragging: false });
  }

  release(): void {
    const { draft } = this;
    this.isDragging = false;
    if (!draft) return;
    const isStale =
      draft.isStereo && this.active < 2 && [2, 3].every((place) => draft.proposed.includes(place));
    if (isStale) this.keepPoints(draft, 2);
    if (!draft.isStereo && this.keepsScale && draft.points.length === 2) draft.points.push(...this.lastScale);
    void this.attempt(draft);
    this.saveIfOwn();
  }

  private keepPoints(draft: Draft, count: number): void {
    draft.points = draft.points.slice(0, count);
    draft.proposed = draft.proposed.filter((place) => place < count);
    draft.curves = draft.curves.slice(0, count);
    draft.figures = null;
  }

  /** Ask for the lines and figures, and then for whatever points the machine can propose. */
  private async attempt(draft: Draft, contour: number[][] | null = null, propose = false): Promise<void> {
    const trial = ++this.trials;
    const pairs = toPairs(draft.points);
    const scale_mm = draft.isStereo ? null : (this.knownMm ?? 1);
    const second_points = draft.isStereo || this.knownMm ? pairs.slice(2) : [];
    this.set({ isProposing: propose || contour !== null });
    try {
      const asked = { points: pairs.slice(0, 2), second_points, scale_mm, contour, propose };
      const result = await this.server.attempt(draft.frame, asked);
      if (trial !== this.trials || draft !== this.draft) return;
      const offered = [...result.points, ...result.second_points].map(toPoint);
      draft.proposed = [...draft.proposed, ...[...offered.keys()].slice(pairs.length)];
      draft.points = [...draft.points, ...offered.slice(pairs.length)];
      Object.assign(draft, {
        curves: result.curves.map((each) => each.map(toPoint)),
        figures: result.figures,
      });
      this.set({ isProposing: false });
      if (propose) this.otherSought.emit(offered.length === 4 ? bounds(offered.slice(2)) : null);
      else if (draft.isStereo && draft.points.length === 2) await this.attempt(draft, null, true);
    } catch (error) {
      if (trial === this.trials) this.set({ notice: reasonOf(error), isProposing: false });
    }
  }

  // Saving

  private saveIfOwn(): void {
    const { draft } = this;
    if (!draft || this.missing || draft.proposed.length) return;
    const { frame, taxon, named, number, mark, mark_frame, isStereo } = draft;
    const pairs = toPairs(draft.points);
    const before = this.entry?.clicks;
    const facts = this.factsOf(frame);
    const other = isStereo ? (facts?.other_video ? facts : before) : undefined;
    const clicks: Clicks = {
      ...{ frame, points: pairs.slice(0, 2), second_points: pairs.slice(2), taxon, named, number },
      ...{ other_video: other?.other_video ?? null, other_frame: other?.other_frame ?? null },
      ...{ scale_mm: isStereo ? null : this.knownMm, mark, mark_frame },
    };
    const names = ["points", "second_points", "other_frame", "scale_mm", "taxon", "number"] as const;
    if (names.some((name) => String(clicks[name]) !== String(before?.[name])))
      this.ledger.put(draft.key, clicks);
    if (!isStereo) this.lastScale = draft.points.slice(2);
    if (this.walk) this.walk.isAimed = false;
    this.changed.emit();
  }

  /** Accept any proposed points, and go on to the next fish. */
  finish(): void {
    if (!this.draft || this.missing) return;
    this.draft.proposed = [];
    this.saveIfOwn();
    this.drop();
    if (this.walk && !this.aimAtUnmeasured()) this.sought.emit(this.walk.frame);
  }

  drop(): void {
    this.set({ draft: null, viewed: null, isDragging: false, isProposing: false, notice: "" });
  }

  remove(): void {
    if (this.draft && this.entry) this.ledger.put(this.draft.key, null);
    this.drop();
  }

  describe(fields: Partial<Pick<Draft, "taxon" | "number">>): void {
    const { draft } = this;
    if (fields.taxon !== undefined) this.taxon = fields.taxon;
    if (draft)
      Object.assign(draft, fields, "taxon" in fields && { named: true, mark: null, mark_frame: null });
    this.saveIfOwn();
    this.changed.emit();
  }

  setKnownDistance(mm: number): void {
    this.knownMm = this.rememberedMm.value = mm;
    if (this.draft) void this.attempt(this.draft);
    this.saveIfOwn();
    this.changed.emit();
  }

  useStereo(isStereo: boolean): void {
    this.drop();
    this.set({ isStereo });
  }

  get canUndo(): boolean {
    return this.ledger.canUndo || (this.draft !== null && !this.entry);
  }

  /** Until the fish in hand is saved, it takes back the last click. */
  undo(): void {
    const { draft } = this;
    if (!draft || this.entry) {
      this.show(this.ledger.undo());
      return;
    }
    const last = [...draft.points.keys()].findLast((place) => !draft.proposed.includes(place)) ?? 0;
    this.keepPoints(draft, last);
    this.set({ draft: last ? draft : null, active: Math.max(0, last - 1), isProposing: false });
    this.trials++;
  }

  redo(): void {
    this.show(this.ledger.redo());
  }

  private show(step: Step | undefined): void {
    const entry = step && this.ledger.find(step.key);
    const frame = (step?.before ?? step?.after)?.frame;
    this.drop();
    if (entry) this.open(entry);
    else if (frame !== undefined && frame !== this.frame) this.sought.emit(frame);
  }
}
