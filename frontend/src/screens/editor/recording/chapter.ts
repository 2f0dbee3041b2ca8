import { api, type Schemas, unwrap } from "../../../api/client";
import { type Coverage, presence, type Range, type Store, type Track, union } from "../../../model";
import { findPeaks, type Peak } from "../../../model/maxn";
import type { FrameWindow, VideoInfo } from "../../../player";
import { openGroundTruth, type Session } from "../../../sync";
import type { Editor } from "../editor";
import type { ChapterInfo, EditorProps } from "../state";

const NO_TRACKS: readonly Track[] = [];

export async function fetchEditorProps(ground_truth_id: number): Promise<EditorProps> {
  const params = { path: { ground_truth_id } };
  const props = await unwrap(api.GET("/api/ground-truths/{ground_truth_id}/editor/", { params }));
  return props as unknown as EditorProps;
}

/** One file of a recording. It has a session once the person has started on it, and an editor once they go there. */
export class Chapter {
  readonly video: VideoInfo;
  readonly ceded: Coverage;
  groundTruth: number | null;
  periods: Schemas["VideoPeriods"];
  session: Session | null = null;
  editor: Editor | null = null;
  private readonly seconds: number;
  private opening: Promise<Session> | null = null;
  private lastPeaks = { tracks: NO_TRACKS, range: "", peaks: [] as Peak[] };
  private lastMarked = { tracks: NO_TRACKS, frames: [] as Coverage };

  constructor(
    info: ChapterInfo,
    /** Where its frame 0 lies among the recording's frames. */
    readonly first: number,
    /** The time that is shown for its frame 0. */
    readonly startTime: number,
    private readonly onOpened: (session: Session) => void,
  ) {
    this.video = info.video;
    this.ceded = info.ceded;
    this.groundTruth = info.groundTruth;
    this.periods = info.periods;
    this.seconds = info.seconds;
  }

  get store(): Store | null {
    return this.session?.store ?? null;
  }

  get tracks(): readonly Track[] {
    return this.store?.tracks() ?? NO_TRACKS;
  }

  get coverage(): Coverage {
    return this.store?.coverage ?? [];
  }

  /** Its own frames that may be worked on: all of them, or a task's stretch. */
  get bounds(): FrameWindow {
    return this.editor?.player.bounds ?? { start: 0, stop: this.video.frameCount };
  }

  get isBlank(): boolean {
    return !this.tracks.length && !this.coverage.length;
  }

  get meanRate(): number {
    return this.video.frameCount / this.seconds;
  }

  /** The frames with any fish. */
  get marked(): Coverage {
    const { tracks } = this;
    if (tracks !== this.lastMarked.tracks)
      this.lastMarked = { tracks, frames: union(tracks.flatMap(presence), []) };
    return this.lastMarked.frames;
  }

  timeOf(frame: number): number {
    return this.startTime + (this.editor?.player.timeOf(frame) ?? frame / this.meanRate);
  }

  peaksWithin(within: Range): Peak[] {
    const [tracks, range] = [this.tracks, within.join()];
    if (tracks !== this.lastPeaks.tracks || range !== this.lastPeaks.range)
      this.lastPeaks = { tracks, range, peaks: findPeaks(tracks, within) };
    return this.lastPeaks.peaks;
  }

  /** Open the person's work here, starting it if there is none. After a failure it can be tried again. */
  open(): Promise<Session> {
    this.opening ??= this.load().catch((error) => {
      this.opening = null;
      throw error;
    });
    return this.opening;
  }

  private async load(): Promise<Session> {
    if (this.groundTruth === null) {
      const params = { path: { video_id: this.video.id } };
      this.groundTruth = (await unwrap(api.POST("/api/videos/{video_id}/ground-truths/", { params }))).id;
    }
    this.session = await openGroundTruth(this.groundTruth);
    this.onOpened(this.session);
    return this.session;
  }
}
