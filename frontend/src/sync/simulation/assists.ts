/** The outliner and the tracker, whose answers come turns later, if at all. */
import { expect } from "vitest";
import { type Box, contourShape, type Shape } from "../../geometry";
import * as model from "../../model";
import { quiet } from "./world";

/** Gives a shape that no other equals, or null for no answer. */
type Answers = () => Shape | null;

const contourIn = ({ x, y, w, h }: Box): Shape =>
  contourShape([
    { x, y },
    { x: x + w, y },
    { x, y: y + h },
  ]);

/** The assists of one open page. */
class Assists {
  private readonly outlines: model.OutlineQueue;
  private readonly questions: ((shape: Shape | null) => void)[] = [];
  private readonly outlining: { key: string; frame: number }[] = [];
  private readonly runs: (model.TrackerRun & { frame: number })[] = [];

  constructor(private readonly store: model.Store) {
    this.outlines = new model.OutlineQueue(store, {
      ask: () => new Promise((resolve) => this.questions.push(resolve)),
      report: (_, result) => {
        this.outlining.shift();
        expect(result).not.toHaveProperty("error");
      },
    });
  }

  /** Click a new fish or, with `key`, one that is marked already. */
  click(frame: number, { box }: Shape, key?: string): void {
    const { store } = this;
    const prompt = model.clickPrompt({ x: box.x, y: box.y });
    const mark = model.firstMark(prompt, frame, key ? store.track(key) : null);
    if (key !== undefined) model.setKeyframe(store, key, frame, mark);
    const fish = key ?? model.newTrack(store, frame, mark);
    this.outlining.push({ key: fish, frame });
    this.outlines.outline(fish, frame, prompt);
  }

  /** An outline may change its own fish on its own frame, and nothing else. */
  async answerOutline(answers: Answers): Promise<void> {
    const [answer, asked] = [this.questions.shift(), this.outlining[0]];
    if (!answer || !asked) return;
    const others = () => this.keyframes((key, { frame }) => key !== asked.key || frame !== asked.frame);
    const [before, shape] = [others(), answers()];
    answer(shape && contourIn(shape.box));
    await quiet();
    expect(others()).toEqual(before);
  }

  propagate(key: string, frames: number): void {
    const track = model.requireTrack(this.store, key);
    const frame = model.lastFrame(track);
    this.runs.push({ leg: model.planPropagation(track, frame, 1, frames), step: null, frame });
  }

  /** Correct a frame of the machine's, so that those around it are worked out again. */
  correct(key: string, shape: Shape): void {
    const { store } = this;
    const frame = model.requireTrack(store, key).keyframes.find(model.byMachine)?.frame;
    if (frame === undefined) return;
    model.setKeyframe(store, key, frame, shape);
    for (const leg of model.planRefits(model.requireTrack(store, key), frame))
      this.runs.push({ leg, step: store.lastStep, frame: leg.from.frame });
  }

  /** The tracker may change no other fish, and nothing that a person drew. */
  answerTracker(answers: Answers): void {
    const [run] = this.runs;
    if (!run) return;
    const others = () =>
      this.keyframes((key, { origin }) => key !== run.leg.track.key || origin === model.Origin.drawn);
    const before = others();
    const sightings = [1, 2].flatMap((step) => {
      const shape = answers();
      return shape ? { ...shape, frame: run.frame + step, certainty: 0.75, doubtful: false } : [];
    });
    run.frame += 2;
    if (!model.takeSightings(this.store, run, sightings) || run.frame >= run.leg.until) this.runs.shift();
    expect(others()).toEqual(before);
  }

  private keyframes(wanted: (key: string, keyframe: model.Keyframe) => boolean) {
    return this.store
      .tracks()
      .map(({ key, keyframes }) => [key, keyframes.filter((each) => wanted(key, each))]);
  }
}

const pages = new WeakMap<model.Store, Assists>();

export function assistsOf(store: model.Store): Assists {
  if (!pages.has(store)) pages.set(store, new Assists(store));
  return pages.get(store) as Assists;
}
