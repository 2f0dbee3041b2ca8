import { reasonOf } from "../../../api/client";
import {
  correctionIn,
  type Direction,
  fishMet,
  isDoubtful,
  planPropagation,
  planRefits,
  type Track,
  type TrackerLeg,
  type TrackerRun,
  type TrackerSighting,
  takeSightings,
  type UndoStep,
} from "../../../model";
import { counted } from "../../../ui/words";
import type { EditorState } from "../state";
import { type Ending, streamTracker } from "./server";

interface Run extends TrackerRun {
  readonly request: AbortController;
  /** The last frame done. */
  frame: number;
}

const runOf = (leg: TrackerLeg, step: UndoStep | null): Run => ({
  ...{ leg, step, frame: leg.from.frame },
  request: new AbortController(),
});

function overlap(a: TrackerLeg, b: TrackerLeg): boolean {
  const low = ({ from, until }: TrackerLeg) => Math.min(from.frame + 1, until);
  const high = ({ from, until }: TrackerLeg) => Math.max(from.frame - 1, until);
  return a.track.key === b.track.key && low(a) <= high(b) && low(b) <= high(a);
}

/** Runs the tracker: on request with the picture following, and behind the scenes after a correction. */
export class Tracker {
  propagating: Run | null = null;
  /** Only the first is running, since the server follows few fish at once and others may be waiting. */
  private refitting: Run[] = [];

  constructor(private readonly editor: EditorState) {
    const { store, player } = editor;
    store.onStep((step) => {
      const correction = correctionIn(step);
      if (correction) this.refit(step, correction.key, correction.frame);
    });
    player.changed.subscribe(() => {
      if (this.propagating && (player.playing || player.target !== this.propagating.frame)) this.stop();
    });
  }

  get isRefitting(): boolean {
    return this.refitting.length > 0;
  }

  propagate(track: Track, direction: Direction): void {
    const { player } = this.editor;
    const { start, stop } = player.bounds;
    const run = runOf(planPropagation(track, player.target, direction, stop, start), null);
    this.makeWay(run.leg);
    player.pause();
    this.propagating = run;
    this.editor.say("");
    void this.perform(run).then((ending) => ending && this.finish(run, whyStopped(run, ending)));
  }

  stop(): void {
    if (this.propagating) this.finish(this.propagating, "Stopped.");
  }

  /** Work out again the machine's frames on both sides of a correction, as part of the step that made it. */
  refit(step: UndoStep, key: string, frame: number): void {
    const track = this.editor.store.track(key);
    const idle = !this.isRefitting;
    for (const leg of track ? planRefits(track, frame) : []) {
      this.makeWay(leg);
      this.refitting.push(runOf(leg, step));
    }
    if (idle && this.isRefitting) void this.drain();
  }

  private async drain(): Promise<void> {
    for (let run = this.refitting[0]; run; run = this.refitting[0]) {
      const ending = await this.perform(run);
      this.refitting.shift();
      if (ending && ending.end !== "reached")
        this.editor.say(`${whyStopped(run, ending)} The frames after ${run.frame} are as they were.`);
      this.editor.changed.emit();
    }
  }

  private makeWay(leg: TrackerLeg): void {
    this.stop();
    for (const run of this.refitting) if (overlap(run.leg, leg)) run.request.abort();
  }

  /** Resolves with null if it was called off. */
  private async perform(run: Run): Promise<Ending | null> {
    const { signal } = run.request;
    const ending = await streamTracker(this.editor.props.video.id, run.leg, signal, (found) =>
      run === this.propagating ? this.takeUpToOtherFish(run, found) : this.take(run, found),
    ).catch((error): Ending => ({ end: "error", detail: reasonOf(error) }));
    return signal.aborted ? null : ending;
  }

  private takeUpToOtherFish(run: Run, sightings: TrackerSighting[]): void {
    const { editor } = this;
    const met = sightings.map((sighting) => fishMet(editor.store, run.leg, sighting));
    const other = met.find(Boolean);
    const clear = other ? sightings.slice(0, met.indexOf(other)) : sightings;
    if (clear.length) this.take(run, clear);
    if (!other || run !== this.propagating) return;
    const name = editor.nameOf(other.key).toLowerCase();
    this.finish(run, `Reached ${name}. If it is the same fish, merge them with M; if not, follow on.`);
  }

  private take(run: Run, sightings: TrackerSighting[]): void {
    const { store, player, viewport } = this.editor;
    if (!takeSightings(store, run, sightings)) {
      if (run === this.propagating) this.stop();
      run.request.abort();
      return;
    }
    const last = sightings.at(-1) as TrackerSighting;
    run.frame = last.frame;
    if (run !== this.propagating) return;
    player.goTo(last.frame);
    viewport.keepInView(last.box);
  }

  private finish(run: Run, why: string): void {
    run.request.abort();
    this.propagating = null;
    const start = run.leg.from.frame;
    const [low, high] = [Math.min(start, run.frame), Math.max(start, run.frame)];
    const keyframes = this.editor.store.track(run.leg.track.key)?.keyframes ?? [];
    const doubtful = keyframes.filter((k) => low <= k.frame && k.frame <= high && isDoubtful(k)).length;
    this.editor.say(
      `${why} Followed for ${counted(high - low, "frame")}${doubtful ? `, ${doubtful} doubtful` : ""}.`,
    );
  }
}

function whyStopped({ leg, frame }: Run, { end, detail }: Ending): string {
  if (end === "lost") return `Lost the fish after frame ${frame}.`;
  if (end === "error" || frame !== leg.until) return detail;
  const beyond = leg.until + Math.sign(leg.until - leg.from.frame);
  if (leg.track.keyframes.some((keyframe) => keyframe.frame === beyond))
    return `Reached your keyframe on frame ${beyond}.`;
  return `Reached the ${beyond < 0 ? "start" : "end"} of the video.`;
}
