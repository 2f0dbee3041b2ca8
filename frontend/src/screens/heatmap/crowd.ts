import { api, type Schemas, unwrap } from "../../api/client";
import { type Mark, toMarks } from "../../compare/data";
import { FrameCache } from "../../compare/frame-cache";
import type { VideoInfo } from "../../player";
import { Emitter } from "../../ui/emitter";

export type Method = "default" | "paper" | "dbscan";
export type Layer = "heat" | "whole" | "clicks" | "clusters" | "tracks";

export interface HeatmapProps {
  video: VideoInfo;
  backUrl: string;
  plays: number;
  players: number;
  simulated: number;
  method: Method;
  methods: [Method, string][];
  /** The r_c that the paper's clusters must pass. */
  threshold: number;
  stale: boolean;
  /** All the clicks, counted in a grid over the picture. */
  heat: number[][];
  clicks: [frame: number, count: number][];
  /** Each frame on which the number of players who watched changes. */
  watchers: [frame: number, count: number][];
  fish: [key: string, first: number, last: number][];
}

export type Click = Schemas["PlayedClick"];
export type FoundFish = Mark & { certainty?: number | null };
type Item = ({ kind: "click" } & Click) | ({ kind: "cluster" | "fish" } & FoundFish);

/** Nobody clicks on every frame, so heat pools the clicks of this long on either side. */
const POOLED_SECONDS = 0.6;

/** What is shown, and the clicks, clusters and fish on each frame. */
export class Crowd {
  readonly changed = new Emitter();
  readonly layers = new Set<Layer>(["heat", "clicks", "clusters", "tracks"]);
  readonly reach: number;
  /** Games skip frames, so single clicks are shown from this many frames away too. */
  readonly near: number;
  method: Method;
  private readonly caches = new Map<Method, FrameCache<Item>>();

  constructor(readonly props: HeatmapProps) {
    this.method = props.method;
    this.reach = Math.ceil(POOLED_SECONDS * props.video.frameRate);
    this.near = Math.floor(this.reach / 3);
  }

  toggle(layer: Layer): void {
    if (!this.layers.delete(layer)) this.layers.add(layer);
    if (this.layers.has(layer) && layer === "heat") this.layers.delete("whole");
    if (this.layers.has(layer) && layer === "whole") this.layers.delete("heat");
    this.changed.emit();
  }

  choose(method: Method): void {
    this.method = method;
    this.changed.emit();
  }

  get failed(): boolean {
    return this.cache.failed;
  }

  isLoaded(frame: number): boolean {
    return this.cache.at(frame) !== undefined;
  }

  /** The clicks on the frames up to `reach` away. */
  clicks(frame: number, reach = 0): Click[] {
    const [first, last] = [
      Math.max(0, frame - reach),
      Math.min(this.props.video.frameCount - 1, frame + reach),
    ];
    const items = Array.from({ length: last - first + 1 }, (_, i) => this.cache.at(first + i) ?? []);
    return items.flat().filter((item) => item.kind === "click");
  }

  found(kind: "cluster" | "fish", frame: number): FoundFish[] {
    return (this.cache.at(frame) ?? []).flatMap((item) => (item.kind === kind ? [item] : []));
  }

  watchers(frame: number): number {
    return this.props.watchers.filter(([from]) => from <= frame).at(-1)?.[1] ?? 0;
  }

  /** The number of a fish, in order of arrival. */
  numberOf(key: string): number {
    return this.props.fish.findIndex(([each]) => each === key) + 1;
  }

  private get cache(): FrameCache<Item> {
    const { method, props } = this;
    const cache =
      this.caches.get(method) ??
      new FrameCache(
        (start, stop) => load(props.video.id, method, start, stop),
        props.video.frameCount,
        this.changed,
      );
    this.caches.set(method, cache);
    return cache;
  }
}

async function load(video: number, method: Method, start: number, stop: number): Promise<Item[]> {
  const params = { path: { video_id: video }, query: { method, start, stop } };
  const { clicks, clusters, tracks } = await unwrap(api.GET("/api/videos/{video_id}/clicks/", { params }));
  return [
    ...clicks.map((each): Item => ({ ...each, kind: "click" })),
    ...toMarks(clusters).map((each): Item => ({ ...each, kind: "cluster" })),
    ...toMarks(tracks).map((each): Item => ({ ...each, kind: "fish" })),
  ];
}
