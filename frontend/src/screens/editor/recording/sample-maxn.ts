import { api, type Schemas, unwrap } from "../../../api/client";
import { frameTotal, intersect, type Range } from "../../../model";
import { thumbnailUrl } from "../../../player";
import type { Emitter } from "../../../ui/emitter";
import type { Editor } from "../editor";
import { framesOf } from "../periods";
import type { Chapter } from "./chapter";

/** A recording, as its MaxN sees it. */
interface Counted {
  readonly changed: Emitter;
  readonly chapters: readonly Chapter[];
  readonly current: Chapter;
  readonly editor: Editor;
}

export interface SamplePeak {
  taxon: number | null;
  maxn: number;
  frame: number;
  videoName: string;
  /** The time to show. */
  seconds: number;
  thumbnail: string;
  /** Its position in the recording, or the address of other work that has it. */
  place: number | string;
}

/** The person's own MaxN in the sample that they are in: over every chapter, their tasks and other recordings. */
export class SampleMaxN {
  /** For each period, what lies beyond the chapters. */
  private rest: Schemas["RestOfSample"][] = [];
  private refreshes = 0;

  constructor(private readonly recording: Counted) {}

  /** Each species' highest count, on the earliest frame that has it. The highest come first. */
  get peaks(): SamplePeak[] {
    const here = this.parts.flatMap(({ chapter, range }) =>
      chapter.peaksWithin(range).map(({ taxon, maxn, frame }) => ({
        ...{ taxon, maxn, frame, videoName: chapter.video.name, place: chapter.first + frame },
        seconds: chapter.timeOf(frame),
        thumbnail: thumbnailUrl(chapter.video, frame),
      })),
    );
    const { startTime, periods } = this.recording.current;
    const onClock = ({ place, seconds }: SamplePeak) =>
      typeof place === "number" ? seconds + periods.offset - startTime : seconds;
    const beyond = (this.beyond?.peaks ?? []).map(({ video_name, url, ...peak }) => ({
      ...peak,
      videoName: video_name,
      place: url,
    }));
    const ranked = [...here, ...beyond].sort((a, b) => b.maxn - a.maxn || onClock(a) - onClock(b));
    const highest = new Map<number | null, SamplePeak>();
    for (const peak of ranked) if (!highest.has(peak.taxon)) highest.set(peak.taxon, peak);
    return [...highest.values()];
  }

  /** Whether a frame that has not been looked at could hold more. */
  get isPartial(): boolean {
    const hasUnseen = ({ chapter, range }: Part) =>
      frameTotal(intersect(chapter.coverage, [range])) < range[1] - range[0];
    return this.parts.some(hasUnseen) || this.beyond?.all_seen === false;
  }

  /** Whether the frame on show is in the sample. */
  get holdsFrame(): boolean {
    const { current, editor } = this.recording;
    const [start, stop] = this.rangeIn(current);
    return start <= editor.frame && editor.frame < stop;
  }

  async refresh(): Promise<void> {
    const { props, editable } = this.recording.editor;
    if (!editable || props.periods.unsorted || !props.periods.counted) return;
    const turn = ++this.refreshes;
    const params = { path: { ground_truth_id: props.groundTruth } };
    const asked = api.GET("/api/ground-truths/{ground_truth_id}/rest-of-samples/", { params });
    const rest = await unwrap(asked).catch(() => this.rest);
    if (turn !== this.refreshes) return;
    this.rest = rest;
    this.recording.changed.emit();
  }

  /** Which of the deployment's periods is the sample. With no periods, the whole deployment is the only one. */
  private get periodIndex(): number {
    const { all, current } = this.recording.editor.periods;
    return current ? all.indexOf(current) : 0;
  }

  private get beyond(): Schemas["RestOfSample"] | undefined {
    return this.rest[this.periodIndex];
  }

  private get parts(): Part[] {
    const parts = this.recording.chapters.map((chapter) => ({ chapter, range: this.rangeIn(chapter) }));
    return parts.filter(({ range: [start, stop] }) => start < stop);
  }

  private rangeIn({ periods, bounds }: Chapter): Range {
    const period = periods.periods[this.periodIndex];
    const [start, stop] = period ? framesOf(period) : [0, Infinity];
    return [Math.max(start, bounds.start), Math.min(stop, bounds.stop)];
  }
}

/** A chapter's frames in the sample. */
interface Part {
  chapter: Chapter;
  range: Range;
}
