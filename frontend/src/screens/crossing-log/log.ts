/** One person's log of a video: the crossings that they saw, and the frames that they watched for them. */

import { api, type Schemas, unwrap } from "../../api/client";
import { SaveQueue } from "../../grid/saves";
import { randomKey } from "../../model";
import { type Coverage, union } from "../../model/coverage";
import { type CountingLine, headingOf } from "../../passage/line";
import type { Player, VideoInfo } from "../../player";
import { Species, type Taxon } from "../../species/species";
import { Emitter } from "../../ui/emitter";

export type Logged = Schemas["LoggedCrossingRequest"];
type Change = Schemas["CrossingLogRequest"];

export interface LogProps {
  video: VideoInfo;
  line: CountingLine;
  userId: number;
  taxa: Taxon[];
  logged: Logged[];
  watched: Coverage;
  backUrl: string;
  nextUrl: string | null;
}

const SEND_WATCHED_MS = 5000;

export class CrossingLog extends Emitter {
  readonly saves: SaveQueue<Change>;
  readonly species: Species;
  /** In the order in which they were logged. */
  logged: Logged[];
  watched: Coverage;
  /** The species of the next crossing. */
  taxon: number | null;
  refusal = "";
  private unsent: Coverage = [];

  constructor(
    private readonly props: LogProps,
    private readonly player: Player,
  ) {
    super();
    ({ logged: this.logged, watched: this.watched } = props);
    this.species = new Species(props.taxa, props.userId);
    this.taxon = props.logged.at(-1)?.taxon ?? null;
    this.saves = new SaveQueue(
      `unsent crossings ${props.video.id} ${props.userId}`,
      ({ answer }, signal) => this.send(answer ?? {}, signal),
      ({ answer }, reason) => {
        this.show({ remove: answer?.add?.map(({ key }) => key) });
        this.refusal = `Not saved. ${reason}`;
      },
    );
    for (const change of this.saves.answers) this.show(change); // what an earlier page left unsent
    this.saves.subscribe(() => this.emit());
    void this.saves.flush();
    this.followPlayer();
  }

  get isSaved(): boolean {
    return !this.saves.screens.length && !this.unsent.length;
  }

  choose(taxon: number | null): void {
    this.taxon = taxon;
    this.emit();
  }

  log(forward: boolean): void {
    const heading = headingOf(this.props.line.ends, forward);
    this.change({ add: [{ key: randomKey(), frame: this.player.frame, heading, taxon: this.taxon }] });
  }

  remove({ key }: Logged): void {
    this.change({ remove: [key] });
  }

  startAgain(): void {
    this.unsent = [];
    this.change({ start_again: true });
  }

  /** Frames count as watched when they are played or stepped through. A jump shows no crossing. */
  private followPlayer(): void {
    const { player } = this;
    let last = -2;
    player.shown.subscribe((start, stop) => {
      const from = start === last + 1 ? last : start;
      last = stop - 1;
      if (document.hidden || stop - from < 2) return;
      this.watched = union(this.watched, [[from, stop]]);
      this.unsent = union(this.unsent, [[from, stop]]);
    });
    const sendWatched = () => this.unsent.length > 0 && this.change({});
    player.changed.subscribe(() => player.playing || sendWatched());
    setInterval(sendWatched, SEND_WATCHED_MS);
    addEventListener("pagehide", sendWatched);
  }

  private change(change: Change): void {
    const answer = { ...change, watched: this.unsent.map((range) => [...range]) };
    this.unsent = [];
    this.refusal = "";
    this.show(answer);
    this.saves.add({ screen: Math.random(), answer });
  }

  private show({ add = [], remove = [], watched = [], start_again }: Change): void {
    const gone = new Set([...remove, ...add.map(({ key }) => key)]);
    this.logged = [...(start_again ? [] : this.logged.filter(({ key }) => !gone.has(key))), ...add];
    const ranges = watched.map(([start = 0, stop = 0]) => [start, stop] as const);
    this.watched = union(start_again ? [] : this.watched, ranges);
  }

  private async send(body: Change, signal: AbortSignal): Promise<void> {
    const params = { path: { video_id: this.props.video.id } };
    await unwrap(api.POST("/api/videos/{video_id}/passage/log/", { params, body, signal }));
  }
}
