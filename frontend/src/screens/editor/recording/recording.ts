import { reasonOf } from "../../../api/client";
import { type Coverage, EditError, type Scope, type Store, setCovered } from "../../../model";
import { type FrameAxis, type FrameWindow, Player } from "../../../player";
import { clamp, frameInAddress } from "../../../player/video";
import type { SaveStatus, Session } from "../../../sync";
import { Emitter } from "../../../ui/emitter";
import { Commenting } from "../comments/commenting";
import { Editor, type PanelProps } from "../editor";
import type { EditorProps } from "../state";
import { Chapter, fetchEditorProps } from "./chapter";
import { handOver } from "./handover";
import { JointHistory } from "./history";
import { SampleMaxN } from "./sample-maxn";

export interface RecordingProps extends PanelProps {
  recording: Recording;
}

/** A drag along the timeline passes over a chapter sooner than this, and starts no work on it. */
const PASSING_MS = 150;

/**
 * A recording's chapters as one piece of work, with one timeline, history, saved state and submission.
 * Any other footage is a recording of one chapter. A "position" is a frame of all the chapters end to end.
 */
export class Recording implements FrameAxis {
  readonly changed = new Emitter();
  readonly chapters: Chapter[] = [];
  readonly history = new JointHistory();
  readonly maxn = new SampleMaxN(this);
  readonly commenting: Commenting;
  readonly frameCount: number = 0;
  readonly bounds: FrameWindow;
  current: Chapter;
  /** Where the person is bound, while that chapter opens. */
  private heading: { position: number; playing: boolean } | null = null;
  private timer = 0;
  private refreshes = 0;

  /** Resolves once the chapter that was asked for can be shown. The others load behind. */
  static async open(props: EditorProps): Promise<Recording> {
    const recording = new Recording(props);
    const chapter = recording.current;
    // Made first, so that the video loads beside the tracks.
    const player = new Player(props.video, frameInAddress(location.search), props.task ?? undefined);
    recording.addEditor(chapter, new Editor(props, await chapter.open(), player));
    recording.openStarted().catch(() => {}); // tried again whenever they are needed
    void recording.maxn.refresh();
    if (recording.isChaptered) addEventListener("focus", () => recording.fetchChapters().catch(() => {}));
    return recording;
  }

  private constructor(props: EditorProps) {
    this.commenting = new Commenting(this, props.userId);
    for (const info of props.chapters) {
      const startTime = props.chapters.length > 1 ? info.periods.offset : 0;
      this.chapters.push(new Chapter(info, this.frameCount, startTime, (session) => this.join(session)));
      this.frameCount += info.video.frameCount;
    }
    this.bounds = { start: 0, stop: this.frameCount };
    this.current = this.chapters.find(({ video }) => video.id === props.video.id) as Chapter;
  }

  get isChaptered(): boolean {
    return this.chapters.length > 1;
  }

  /** The editor of the chapter on show. */
  get editor(): Editor {
    return this.current.editor as Editor;
  }

  get frame(): number {
    return this.current.first + this.editor.frame;
  }

  get target(): number {
    return this.heading?.position ?? this.current.first + this.editor.player.target;
  }

  get status(): SaveStatus {
    const { status } = this.sessionToHeed;
    if (status !== "saved") return status;
    return this.sessions.some((each) => each.status === "saving") ? "saving" : this.commenting.status;
  }

  /** The session whose notices are shown: one that cannot save, or has something to say, in any chapter. */
  get sessionToHeed(): Session {
    const sessions = [this.editor.session, ...this.sessions];
    const stuck = sessions.find(({ status }) => status !== "saved" && status !== "saving");
    return stuck ?? sessions.find(({ problem }) => problem) ?? this.editor.session;
  }

  /** Looking into a chapter, and marking nothing there, does not undo "submitted". */
  get state(): Session["state"] {
    const telling = this.sessions.filter(({ state, store }) => state !== "draft" || store.tracks().length);
    const states = new Set(telling.map(({ state }) => state));
    return states.size > 1 ? "changed" : ([...states][0] ?? "draft");
  }

  /** How many frames may be worked on. */
  get length(): number {
    return this.chapters.reduce((sum, { bounds }) => sum + bounds.stop - bounds.start, 0);
  }

  /** The frames looked at, by position. */
  get coverage(): Coverage {
    return this.chapters.flatMap(({ first, coverage }) =>
      coverage.map(([start, stop]) => [first + start, first + stop] as const),
    );
  }

  timeOf(position: number): number {
    const chapter = this.chapterAt(position);
    return chapter.timeOf(position - chapter.first);
  }

  goTo(position: number, playing = false): void {
    const inside = clamp(Math.round(position), 0, this.frameCount - 1);
    const chapter = this.chapterAt(inside);
    const isOnItsWay = this.heading && this.chapterAt(this.heading.position) === chapter;
    this.heading = null;
    if (chapter === this.current) this.editor.player.goTo(inside - chapter.first);
    else if (chapter.editor) this.enter(chapter, inside - chapter.first, playing);
    else {
      this.editor.player.pause();
      this.heading = { position: inside, playing };
      if (!isOnItsWay) {
        clearTimeout(this.timer);
        this.timer = window.setTimeout(() => this.openAndEnter(chapter), playing ? 0 : PASSING_MS);
      }
    }
    this.changed.emit();
  }

  /** Show the chapter that has this store, where the person left it. Null if they have never been there. */
  returnTo(store: Store): Editor | null {
    const chapter = this.chapters.find((each) => each.store === store);
    if (chapter?.editor && chapter !== this.current) this.goTo(chapter.first + chapter.editor.player.target);
    return chapter?.editor ?? null;
  }

  async markAllLookedAt(): Promise<void> {
    await Promise.all(this.chapters.map((chapter) => chapter.open()));
    for (const { store, bounds } of this.chapters)
      if (store) setCovered(store, bounds.start, bounds.stop, true);
  }

  /** Submit every chapter that has any work. Rejects with a message fit to show. */
  async submit(): Promise<void> {
    if (!this.isChaptered) return this.editor.session.submit();
    const shown = this.sessions;
    const [gone] = await this.fetchChapters();
    if (gone)
      throw new EditError(`${gone.video.name} has been deleted or moved. Reload the page, and then submit.`);
    const worked = this.chapters.filter(
      ({ isBlank, session }) => session && (!isBlank || session.state !== "draft"),
    );
    const unseen = worked.find(({ session, tracks }) => tracks.length && !shown.includes(session as Session));
    if (unseen)
      throw new EditError(`Fish in ${unseen.video.name} have just arrived. Look them over, and then submit.`);
    if (!worked.length) return this.editor.session.submit(); // for the server to say why not
    // Whatever would stop one chapter stops them all, before any is submitted.
    await inEach(worked, (session) => session.prepareSubmission());
    await inEach(worked, (session) => session.submit());
  }

  /** Take in the periods as they now are, and chapters that were started in another tab. */
  async refresh(): Promise<void> {
    await Promise.allSettled([this.isChaptered && this.fetchChapters(), this.maxn.refresh()]);
  }

  private get sessions(): Session[] {
    return this.chapters.flatMap(({ session }) => session ?? []);
  }

  private chapterAt(position: number): Chapter {
    return this.chapters.findLast(({ first }) => first <= position) ?? this.current;
  }

  private async openStarted(): Promise<void> {
    await Promise.all(this.chapters.map((chapter) => chapter.groundTruth !== null && chapter.open()));
    for (const { taxon } of this.chapters.flatMap(({ tracks }) => tracks))
      if (taxon !== null) this.editor.speciesMet.add(taxon);
    this.changed.emit();
  }

  /** Resolves to the chapters that are no longer part of the recording. */
  private async fetchChapters(): Promise<Chapter[]> {
    const turn = ++this.refreshes;
    const { chapters } = await fetchEditorProps(this.editor.props.groundTruth);
    for (const { video, groundTruth, periods } of chapters) {
      const chapter = this.chapters.find((each) => each.video.id === video.id);
      if (!chapter) continue;
      chapter.groundTruth ??= groundTruth;
      if (turn !== this.refreshes || chapter === this.current) continue;
      chapter.periods = periods;
      if (chapter.editor) chapter.editor.periods.known = periods;
    }
    this.changed.emit();
    const gone = this.chapters.filter((each) => !chapters.some(({ video }) => video.id === each.video.id));
    if (!gone.length) await this.openStarted();
    return gone;
  }

  private join(session: Session): void {
    const { store } = session;
    // A chapter that has no fish yet is counted in the way that the others are.
    const stated = this.sessions.find((each) => isStated(each.store.scope));
    for (const { state, store } of this.sessions)
      if (stated && state === "draft" && !store.tracks().length && !isStated(store.scope))
        adoptScope(store, stated.store.scope);
    this.history.watch(store);
    this.commenting.join(this.chapters.find((each) => each.session === session) as Chapter, session);
    store.onEdit(({ scope }) => {
      if (scope && store === this.current.store)
        for (const other of this.sessions) adoptScope(other.store, scope.after);
    });
    session.subscribe(() => this.changed.emit());
    store.subscribe(() => this.changed.emit());
    this.changed.emit();
  }

  private addEditor(chapter: Chapter, editor: Editor): void {
    const { player, periods } = editor;
    chapter.editor = editor;
    chapter.periods = periods.known;
    editor.changed.subscribe(() => {
      if (periods.known === chapter.periods) return;
      chapter.periods = periods.known;
      void this.refresh();
    });
    if (!this.isChaptered) return;
    player.axis = this;
    player.changed.subscribe(() => this.changed.emit());
    player.finished.subscribe(() => {
      const next = this.chapters[this.chapters.indexOf(chapter) + 1];
      // While the next chapter opens, the key that would play pauses.
      if (next && !editor.dialog) this.goTo(next.first, !this.heading?.playing);
    });
  }

  private async openAndEnter(chapter: Chapter): Promise<void> {
    const isWanted = () => this.heading !== null && this.chapterAt(this.heading.position) === chapter;
    if (!isWanted()) return;
    try {
      const session = await chapter.open();
      const props = await fetchEditorProps(chapter.groundTruth as number);
      if (!isWanted() || !this.heading) return;
      const { position, playing } = this.heading;
      const player = new Player(props.video, position - chapter.first);
      this.addEditor(chapter, new Editor(props, session, player));
      this.goTo(position, playing);
    } catch (error) {
      if (!isWanted()) return;
      this.heading = null;
      this.editor.say(`${chapter.video.name} could not be opened. ${reasonOf(error)}`);
    }
  }

  private enter(chapter: Chapter, frame: number, playing: boolean): void {
    const previous = this.editor;
    this.current = chapter;
    const { editor } = this;
    handOver(previous, editor);
    // One video is decoded at a time, however many chapters have been visited.
    previous.player.sleep();
    editor.player.wake(frame, playing);
  }
}

/** One chapter after another. A failure names the chapter at which it stopped. */
async function inEach(chapters: readonly Chapter[], act: (session: Session) => Promise<void>): Promise<void> {
  for (const chapter of chapters)
    try {
      await act(await chapter.open());
    } catch (error) {
      const reason = error instanceof EditError ? error.message : reasonOf(error);
      throw new EditError(`Stopped at ${chapter.video.name}. ${reason}`);
    }
}

const isStated = ({ kind, marking }: Scope): boolean => kind !== "all" || marking !== "unstated";

/** What a person looks for, and how they mark it, holds for the whole recording. */
function adoptScope(store: Store, scope: Scope): void {
  if (!store.readOnly && JSON.stringify(store.scope) !== JSON.stringify(scope))
    store.commit(null, { scope: { before: store.scope, after: scope } });
}
