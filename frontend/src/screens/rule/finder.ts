import { ApiError, api, reasonOf, type Schemas, unwrap } from "../../api/client";
import type { Excerpt } from "../../excerpts/excerpt";
import { Marks } from "../../grid/marks";
import type { Taxon } from "../../species/species";
import { Emitter } from "../../ui/emitter";
import { excerptOf, Picks, type Sample, sampleOf, savedSample, type Verdict } from "./picks";
import { type Presets, type Query, querySignature, type Source } from "./query";

export type Dataset = Schemas["BehaviourDataset"] & Query;

/** The count follows the typing closely. Samples load video, so they wait for a pause. */
const COUNT_AFTER_MS = 120;
const SAMPLES_AFTER_MS = 350;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function fetchExcerpt(dataset: number, sample: number): Promise<Excerpt> {
  const params = { path: { dataset_id: dataset }, query: { sample } };
  const { results } = await unwrap(api.GET("/api/behaviour-datasets/{dataset_id}/excerpts/", { params }));
  if (!results[0]) throw new ApiError("Somebody has taken this sample out of the dataset.", 404);
  return excerptOf(results[0]);
}

export interface RuleProps {
  project: number;
  taxa: Taxon[];
  presets: Presets;
  /** The name of the preset to start from. */
  preset?: string;
  /** How many videos have tracks from each source. */
  sources: Record<Source, number>;
  /** The days of the first and last recordings. */
  period: { first: string | null; last: string | null };
  dataset: Dataset | null;
  /** How many of each a classifier needs. */
  toTrain: Record<Verdict, number>;
  homeUrl: string;
  presetsUrl: string;
}

/** A rule as it is typed, the samples that it finds, and the verdicts on them. */
export class SampleFinder extends Emitter {
  count: Schemas["BehaviourCount"] | null = null;
  samples: Sample[] = [];
  marks = new Marks<Verdict>(0);
  /** What the samples were found with, which lags behind `query`. */
  shown: Query;
  /** Under which the last verdict was given. */
  judgedUnder: Query;
  waitingFor: "count" | "samples" | null = "count";
  error = "";
  unsaved = false;
  private readonly picks = new Picks();
  private readonly saved: Sample[] = [];
  private asking = new AbortController();

  constructor(
    private readonly project: number,
    public query: Query,
    readonly dataset: Dataset | null,
  ) {
    super();
    this.shown = this.judgedUnder = query;
    if (dataset)
      for (const row of dataset.samples) {
        const sample = savedSample(row, () => fetchExcerpt(dataset.id, row.id));
        this.saved.push(sample);
        this.picks.verdicts.set(sample.key, row.accepted ? "accepted" : "discarded");
      }
    this.lay(this.showSaved());
  }

  get judged(): number {
    return this.samples.length - this.marks.where(undefined).length;
  }

  /** Verdicts on samples that the rule, as it now stands, has not found. */
  get setAside(): number {
    return querySignature(this.shown) === querySignature(this.judgedUnder)
      ? 0
      : this.picks.verdicts.size - this.judged;
  }

  /** A dataset's samples belong to its rule, so another rule makes another dataset. */
  get canReplace(): boolean {
    return this.dataset !== null && querySignature(this.dataset) === querySignature(this.shown);
  }

  async ask(change: Partial<Query>): Promise<void> {
    this.asking.abort();
    this.asking = new AbortController();
    const { signal } = this.asking;
    this.query = { ...this.query, ...change };
    const request = { params: { path: { project_id: this.project } }, body: this.query, signal };
    this.wait("count");
    try {
      await pause(COUNT_AFTER_MS);
      this.count = await unwrap(api.POST("/api/projects/{project_id}/behaviour/count/", request));
      this.error = "";
      this.wait("samples");
      await pause(SAMPLES_AFTER_MS);
      const found = await unwrap(api.POST("/api/projects/{project_id}/behaviour/matches/", request));
      this.shown = request.body;
      this.lay(this.picks.show(querySignature(this.shown), found.samples.map(sampleOf)));
    } catch (error) {
      if (signal.aborted) return;
      this.error = reasonOf(error);
    }
    this.wait(null);
  }

  /** For when the tracks have changed under the samples. Those that still match keep their verdicts. */
  findAgain(): Promise<void> {
    this.picks.forgetMatches();
    this.showSaved();
    return this.ask({});
  }

  /** Returns the address of the dataset's page. */
  async save(label: string, replace: boolean): Promise<string> {
    const samples = this.samples.flatMap(({ video, start, stop }, place) => {
      const verdict = this.marks.at(place);
      return verdict ? [{ video: video.id, start, stop, accepted: verdict === "accepted" }] : [];
    });
    const { dataset } = this;
    const body = { ...this.shown, label, samples };
    const saved = await unwrap(
      dataset && replace
        ? api.PUT("/api/behaviour-datasets/{dataset_id}/", {
            params: { path: { dataset_id: dataset.id } },
            body: { ...body, rule: dataset.rule, updated_at: dataset.updated_at },
          })
        : api.POST("/api/projects/{project_id}/behaviour/datasets/", {
            params: { path: { project_id: this.project } },
            body,
          }),
    );
    this.unsaved = false;
    return saved.url;
  }

  private showSaved(): Sample[] {
    return this.dataset ? this.picks.show(querySignature(this.dataset), this.saved) : [];
  }

  private wait(what: SampleFinder["waitingFor"]): void {
    this.waitingFor = what;
    this.emit();
  }

  private lay(samples: Sample[]): void {
    if (samples.length === this.samples.length && samples.every((each, i) => each === this.samples[i]))
      return;
    const { verdicts } = this.picks;
    const given = samples.flatMap(({ key }, place) => {
      const verdict = verdicts.get(key);
      return verdict ? [[place, verdict] as const] : [];
    });
    const marks = new Marks<Verdict>(samples.length, new Map(given));
    marks.moveTo(marks.where(undefined)[0] ?? 0);
    marks.subscribe(() => {
      for (const [place, { key }] of samples.entries()) {
        const verdict = marks.settledAt(place);
        if (verdict === verdicts.get(key)) continue;
        if (verdict) verdicts.set(key, verdict);
        else verdicts.delete(key);
        this.unsaved = true;
        this.judgedUnder = this.shown;
      }
      this.emit();
    });
    this.samples = samples;
    this.marks = marks;
  }
}
