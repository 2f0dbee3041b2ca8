/**
 * Outlining, whose answers come late. A click or a box marks its fish at once, so nothing is lost if the answer
 * never comes, and the next key or click cannot reach the wrong fish. The outline then takes that mark's place.
 */
import {
  type Box,
  boxContains,
  boxShape,
  centre,
  contourContains,
  distance,
  dotShape,
  hitShape,
  type ImagePoint,
  iou,
  isDot,
  type Shape,
} from "../geometry";
import type { UndoStep } from "./changes";
import { boxOverlap, SAME_PLACE_OVERLAP } from "./events";
import { drawnKeyframe, replaceTracks, requireTrack } from "./operations";
import type { Store } from "./store";
import { type FrameObject, keyframeAt, nearestSighting, type Track, withKeyframe } from "./track";

/** What a person has said about one fish on one frame. */
export interface Prompt {
  readonly include: readonly ImagePoint[];
  readonly exclude: readonly ImagePoint[];
  readonly box: Box | null;
}

export const clickPrompt = (at: ImagePoint): Prompt => ({ include: [at], exclude: [], box: null });
export const boxPrompt = (box: Box): Prompt => ({ include: [], exclude: [], box });

/** One fish that is being outlined on one frame. */
export interface OutlinedFish {
  readonly key: string;
  readonly frame: number;
  /** The step that marked it, of which its outlines become part. */
  readonly step: UndoStep;
  /** The fish as that step created it, or null if it was there before. */
  readonly created: Track | null;
  prompt: Prompt;
  /** What stands on the frame for it: the first mark, or the last outline. */
  shape: Shape;
}

export type OutlineResult =
  | { kind: "outlined" | "not found" | "overtaken" }
  | { kind: "failed"; error: unknown }
  /** It lies on a fish that was clicked just before. In a crowd that happens to two real fish too. */
  | { kind: "coincides"; other: string }
  /** It was `other`, which was marked already, so the new fish is gone again. */
  | { kind: "marked before"; other: string };

export interface OutlineService {
  /** Null if no fish is found there. */
  ask(frame: number, prompt: Prompt): Promise<Shape | null>;
  report(fish: OutlinedFish, result: OutlineResult): void;
}

/** A box is round a click if that is not in its margin, which is this share of its shorter side. */
const BOX_MARGIN = 0.15;

const sameBox = (a: Box, b: Box): boolean => a.x === b.x && a.y === b.y && a.w === b.w && a.h === b.h;
const clickOf = ({ prompt }: OutlinedFish): ImagePoint | undefined =>
  prompt.box ? undefined : prompt.include[0];

/** The mark that stands until the outline comes. A fish that has a size keeps it. */
export function firstMark({ box, include }: Prompt, frame: number, track: Track | null): Shape {
  if (box) return boxShape(box);
  const at = include[0] as ImagePoint;
  const like = track && nearestSighting(track, frame);
  if (!like) return dotShape(at);
  const { w, h } = like.box;
  return boxShape({ x: at.x - w / 2, y: at.y - h / 2, w, h });
}

/** Asks for outlines one at a time, in the order of the clicks, since the server takes few at once. */
export class OutlineQueue {
  /** The fish outlined since the person came to this frame. */
  private recent: OutlinedFish[] = [];
  private readonly pending: OutlinedFish[] = [];
  private last = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly service: OutlineService,
  ) {}

  get waiting(): boolean {
    return this.pending.length > 0;
  }

  /** Resolves once everything asked so far has been dealt with. */
  settled(): Promise<void> {
    return this.last;
  }

  /** This fish, if it was just outlined here and its shape has not been changed since. */
  find(key: string | null, frame: number): OutlinedFish | undefined {
    return this.standingOn(frame).find((fish) => fish.key === key);
  }

  /** The fish that was just clicked at this very place. */
  clickedAt(frame: number, at: ImagePoint, reach: number): OutlinedFish | undefined {
    return this.standingOn(frame).find((fish) => {
      const click = clickOf(fish);
      return click && distance(click, at) <= reach / 2;
    });
  }

  /** The fish that this box is a second try at. */
  retriedBy(frame: number, box: Box): OutlinedFish | undefined {
    const away = (fish: OutlinedFish) => distance(clickOf(fish) ?? centre(fish.shape.box), centre(box));
    const isRound = (fish: OutlinedFish) => {
      const click = clickOf(fish);
      if (click) return boxContains(box, click, -BOX_MARGIN * Math.min(box.w, box.h));
      return iou(fish.prompt.box as Box, box) >= SAME_PLACE_OVERLAP;
    };
    return this.standingOn(frame)
      .filter(isRound)
      .sort((a, b) => away(a) - away(b))[0];
  }

  /** Outline the fish that the store's last step has marked on `frame`, with its `firstMark`. */
  outline(key: string, frame: number, prompt: Prompt): void {
    const track = requireTrack(this.store, key);
    const step = this.store.lastStep as UndoStep;
    const isNew = step.changes.some(({ tracks = [] }) =>
      tracks.some((one) => one.key === key && !one.before),
    );
    const shape = keyframeAt(track, frame) as Shape;
    const fish = { key, frame, step, prompt, shape, created: isNew ? track : null };
    this.recent = [...this.recent.filter((old) => old.frame === frame && old.key !== key), fish];
    const neighbours = this.recent;
    this.enqueue(fish, () => prompt, neighbours);
  }

  /** Remove the part at a point or, if `adds` and the point is outside the outline, add it. */
  reshape(fish: OutlinedFish, at: ImagePoint, adds: boolean): void {
    this.enqueue(fish, () => {
      const { prompt, shape } = fish;
      return adds && !(shape.contour && contourContains(shape.contour, at))
        ? { ...prompt, include: [...prompt.include, at] }
        : { ...prompt, exclude: [...prompt.exclude, at] };
    });
  }

  private standingOn(frame: number): OutlinedFish[] {
    return this.recent.filter((fish) => fish.frame === frame && this.stands(fish));
  }

  private stands({ key, frame, step, shape }: OutlinedFish): boolean {
    const track = this.store.track(key);
    const keyframe = track && keyframeAt(track, frame);
    return (
      keyframe !== null && !keyframe.outside && sameBox(keyframe.box, shape.box) && this.store.stands(step)
    );
  }

  /** `neighbours` are given with a fish's first outline only. */
  private enqueue(fish: OutlinedFish, promptOf: () => Prompt, neighbours?: readonly OutlinedFish[]): void {
    this.pending.push(fish);
    this.last = this.last.then(async () => {
      const result = await this.perform(fish, promptOf(), neighbours).catch(
        (error): OutlineResult => ({ kind: "failed", error }),
      );
      this.pending.shift();
      this.service.report(fish, result);
    });
  }

  private async perform(
    fish: OutlinedFish,
    prompt: Prompt,
    neighbours?: readonly OutlinedFish[],
  ): Promise<OutlineResult> {
    const shape = this.stands(fish) ? await this.service.ask(fish.frame, prompt) : null;
    if (!this.stands(fish)) return { kind: "overtaken" };
    if (!shape) return { kind: "not found" };
    const other = neighbours && fish.created ? this.fishUnder(fish, shape) : null;
    // An outliner often takes two touching fish for one, so among fresh clicks each click counts.
    const wasClicked = neighbours?.some((each) => each.key === other?.track.key && clickOf(each));
    if (other && !(wasClicked && clickOf(fish))) {
      this.giveWay(fish, other, shape);
      return { kind: "marked before", other: other.track.key };
    }
    this.replaceShape(fish, shape);
    fish.prompt = prompt;
    return other ? { kind: "coincides", other: other.track.key } : { kind: "outlined" };
  }

  /** Every version of the fish in the undo history that has the old shape gets the new one. */
  private replaceShape(fish: OutlinedFish, shape: Shape): void {
    const { store } = this;
    const { key, frame, step, shape: old } = fish;
    store.amend(step, key, (track) => {
      const keyframe = keyframeAt(track, frame);
      const isOld = keyframe && sameBox(keyframe.box, old.box);
      return isOld ? withKeyframe(track, drawnKeyframe(store, frame, shape, keyframe)) : track;
    });
    fish.shape = shape;
  }

  /** The other fish that this outline is of, if there is one. */
  private fishUnder(fish: OutlinedFish, shape: Shape): FrameObject | null {
    const { key, frame, prompt } = fish;
    if (requireTrack(this.store, key).keyframes.length > 1) return null;
    const at = clickOf(fish) ?? centre(prompt.box as Box);
    const others = this.store.objectsAt(frame).filter(({ track }) => track.key !== key);
    const dots = others.filter((other) => isDot(other) && hitShape([shape], centre(other.box), 0));
    const overlap = (other: FrameObject) => boxOverlap(other.box, shape.box);
    const [nearest] = others
      .filter((other) => !this.pending.some((each) => each.key === other.track.key))
      .filter((other) => (isDot(other) ? dots.length === 1 && dots[0] === other : boxContains(other.box, at)))
      .sort((a, b) => overlap(b) - overlap(a));
    return nearest && overlap(nearest) >= SAME_PLACE_OVERLAP ? nearest : null;
  }

  /** A step of its own, so that undo keeps the new fish if it was another after all. */
  private giveWay({ key, frame, created }: OutlinedFish, other: FrameObject, shape: Shape): void {
    const { store } = this;
    const { track, isKeyframe: _, ...state } = other;
    const double = requireTrack(store, key);
    const renamed = double.taxon !== created?.taxon;
    const described = double.attributes !== created?.attributes;
    const kept: Track = {
      ...track,
      taxon: renamed ? double.taxon : (track.taxon ?? double.taxon),
      attributes: described ? { ...track.attributes, ...double.attributes } : track.attributes,
    };
    const outlined = state.contour ? kept : withKeyframe(kept, drawnKeyframe(store, frame, shape, state));
    replaceTracks(store, "Outline a marked fish", { [track.key]: outlined, [key]: null });
  }
}
