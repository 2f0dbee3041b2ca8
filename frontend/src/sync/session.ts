import { ApiError } from "../api/client";
import {
  type ChangeSet,
  type Conflict,
  type Coverage,
  EditError,
  eventConflicts,
  fishConflicts,
  type MarkedEvent,
  type SavedTrack,
  Store,
  union,
} from "../model";
import { Emitter } from "../ui/emitter";
import { Outbox, type Outcome, type Shelf } from "./outbox";
import type { GroundTruthServer, TrackQuery } from "./server";
import {
  type EditBody,
  type EventList,
  readEvent,
  readRanges,
  readTrack,
  type Summary,
  scopeOf,
  type TrackPage,
  writeChange,
  writeRanges,
} from "./wire";

/** In the last three states edits wait in the browser, and are sent as soon as that is possible. */
export type SaveStatus = "saved" | "saving" | "offline" | "signed-out" | "failed";

const FIRST_PAGE_KEYFRAMES = 2000;
const SEND_DELAY_MS = 200;
const WATCHED_DELAY_MS = 2000;
const RETRY_DELAYS_MS = [500, 1000, 2000, 5000];
const RENUMBERED =
  "Some frames of this video proved to be damaged, and the others have new numbers. Your work has moved with its pictures. Reload the page to go on.";
const UNLISTED =
  "A species that you used has been taken off the project's list. Your fish are saved, but not under that name. Reload the page for the new list.";
const ARRIVED = "Edits from another tab have just arrived. Look them over, and then submit.";

/** A store kept in step with the server: it loads, saves every edit, and takes in other tabs' edits. */
export class Session {
  readonly store: Store;
  shared: boolean;
  /** Every fish that appears before this frame has loaded. The others cannot be edited until they have. */
  loadedUntil = 0;
  /** Why saving has failed or an edit was refused, in words fit to show. */
  problem: string | null = null;
  /** Detected events that an expert has confirmed, if this user may see them. */
  confirmed: readonly MarkedEvent[] = [];
  /** Labels that the project's events already have. */
  labels: readonly string[] = [];
  /** True of still pictures: more may be added at the end, and none is ever renumbered. */
  framesKeepNumbers = false;
  /** Rises whenever the server has had edits that this page did not make. */
  arrivals = 0;
  /** Called when the server has taken edits from this page. */
  onSaved = () => {};

  private readonly outbox: Outbox;
  private readonly watchers = new Emitter();
  private revision: number; // the store holds everything up to this one
  private savedSinceRevision = 0; // edits of this page
  private hasMissedNews = false;
  /** The highest fish number when this page last caught up with another. */
  private contestedNumbers = 0;
  private submitted: boolean;
  private submittedBefore: boolean;
  private nextPage: TrackQuery | null = { limit: FIRST_PAGE_KEYFRAMES };
  private behind: "no" | "changes" | "everything" = "no";
  /** Rises whenever fish or events on this page are changed from elsewhere. */
  private surprises = 0;
  /** How many of this page's edits have changed the work, as watching or rejecting a proposal does not. */
  private workEdits = 0;
  private isRenumbered = false;
  private watched: Coverage = [];
  private trouble: SaveStatus | null = null;
  private failures = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private due = Infinity;
  private running: Promise<void> = Promise.resolve();
  private closed = false;

  /** Resolves once the first frames can be shown. The rest loads behind. */
  static async open(server: GroundTruthServer, shelfFor: (summary: Summary) => Shelf): Promise<Session> {
    let summary = await server.summary();
    const outbox = new Outbox(server, shelfFor(summary));
    let problem: string | null = null;
    if (summary.editable) await outbox.adopt();
    const hadUnsent = outbox.size > 0;
    try {
      while (outbox.size) problem = problemOf(await outbox.sendNext()) ?? problem;
      if (hadUnsent) summary = await server.summary();
    } catch {
      // They are still in the outbox, and the session goes on trying.
    }
    const session = new Session(server, outbox, summary);
    session.problem = problem;
    session.arrivals = Number(hadUnsent);
    if (hadUnsent) session.behind = "changes";
    const [extras] = await Promise.all([session.readExtras(), session.loadPage()]);
    session.receiveExtras(extras);
    session.wake();
    return session;
  }

  private constructor(
    private readonly server: GroundTruthServer,
    outbox: Outbox,
    summary: Summary,
  ) {
    const { frame_count: frameCount, last_number: lastNumber, editable } = summary;
    const coverage = readRanges(summary.coverage);
    this.store = new Store({
      frameCount,
      lastNumber,
      readOnly: !editable,
      coverage,
      scope: scopeOf(summary),
    });
    this.outbox = outbox;
    this.revision = summary.revision;
    this.shared = summary.shared;
    this.submitted = summary.state === "submitted";
    this.submittedBefore = summary.submitted_revision !== null;
    this.store.onEdit((change) => this.edited(change));
  }

  get status(): SaveStatus {
    return this.trouble ?? (this.outbox.size || this.watched.length ? "saving" : "saved");
  }

  /** How many edits the server does not have yet. */
  get unsaved(): number {
    return this.outbox.size;
  }

  /** False if closing the page now would lose edits, because the browser will not store them. */
  get durable(): boolean {
    return this.outbox.durable;
  }

  get loading(): boolean {
    return this.nextPage !== null;
  }

  /** "changed" is a draft whose last submission still counts. */
  get state(): "draft" | "submitted" | "changed" {
    if (this.submitted) return "submitted";
    return this.submittedBefore ? "changed" : "draft";
  }

  get conflicts(): Conflict<unknown>[] {
    return [...fishConflicts(this.store), ...eventConflicts(this.store)];
  }

  /** Call `watcher` when anything here changes. The store has a `subscribe` of its own. */
  subscribe(watcher: () => void): () => void {
    return this.watchers.subscribe(watcher);
  }

  dismissProblem(): void {
    this.problem = null;
    this.watchers.emit();
  }

  /** Save now, finish loading and look for other tabs' edits. Never rejects: see `status` afterwards. */
  sync(): Promise<void> {
    if (this.behind === "no") this.behind = "changes";
    return this.wake();
  }

  /** Save everything. Rejects, with a message fit to show, unless what is on show could then be submitted. */
  async prepareSubmission(): Promise<void> {
    const { surprises } = this;
    await this.sync();
    if (this.trouble) throw new EditError("Some edits are not saved yet, so nothing was submitted.");
    if (this.isRenumbered) throw new EditError(RENUMBERED);
    if (this.conflicts.length) throw new EditError("Settle the conflicts between your tabs first.");
    if (surprises !== this.surprises) throw new EditError(this.problem ?? ARRIVED);
  }

  /** Submit everything edited so far. Rejects with a message fit to show. */
  async submit(): Promise<void> {
    await this.prepareSubmission();
    const before = this.workEdits;
    try {
      await this.server.submit(this.revision);
    } catch (error) {
      void this.sync(); // for what has changed, or in case only the reply was lost
      throw error;
    }
    this.submitted = before === this.workEdits;
    this.submittedBefore = true;
    this.watchers.emit();
    this.onSaved();
  }

  async share(shared: boolean): Promise<void> {
    this.shared = (await this.server.share(shared)).shared;
    this.watchers.emit();
  }

  /** Put everything on the shelf, as before the page closes. */
  shelve(): void {
    if (this.watched.length) this.queue({ watched: writeRanges(this.watched) });
    this.watched = [];
  }

  close(): void {
    this.shelve();
    this.closed = true;
    clearTimeout(this.timer);
  }

  /** The frame count tells the server which numbering of the frames this page has. */
  private queue(body: EditBody): void {
    this.outbox.add({ ...body, frame_count: this.store.frameCount }, this.revision);
  }

  private edited(change: ChangeSet): void {
    const { coverage, tracks, events, scope, watched } = change;
    if (watched) {
      // Playing marks a frame at a time, which would be some 25 edits a second.
      this.watched = union(this.watched, watched);
      this.schedule(WATCHED_DELAY_MS);
    } else {
      this.shelve();
      for (const body of writeChange(change, (key) => this.store.numberOf(key))) this.queue(body);
      this.schedule(SEND_DELAY_MS);
    }
    // A deleted fish that comes back may have lost its number to the other tab.
    if (tracks?.some(({ key, before }) => !before && this.store.numberOf(key) <= this.contestedNumbers))
      this.hasMissedNews = true;
    if (coverage || tracks || events || scope) {
      this.workEdits++;
      this.submitted = false;
    }
    this.watchers.emit();
  }

  private schedule(delay: number): void {
    if (this.closed || Date.now() + delay >= this.due) return;
    clearTimeout(this.timer);
    this.due = Date.now() + delay;
    this.timer = setTimeout(() => this.wake(), delay);
  }

  private wake(): Promise<void> {
    clearTimeout(this.timer);
    this.due = Infinity;
    this.running = this.running.then(() => this.run());
    return this.running;
  }

  /** One request at a time, and saving before all else. */
  private async run(): Promise<void> {
    this.shelve();
    if ((this.behind !== "no" || this.trouble) && !this.store.readOnly) await this.outbox.adopt();
    try {
      while (!this.closed) {
        if (this.outbox.size) await this.send();
        else if (this.nextPage) await this.loadPage();
        else if (this.behind !== "no") await this.catchUp();
        else break;
        if (this.trouble === "failed") this.problem = null;
        [this.trouble, this.failures] = [null, 0];
        this.watchers.emit();
      }
    } catch (error) {
      this.trouble = troubleOf(error);
      if (this.trouble === "failed") this.problem = (error as ApiError).message;
      this.schedule(RETRY_DELAYS_MS[Math.min(this.failures++, RETRY_DELAYS_MS.length - 1)] as number);
      this.watchers.emit();
    }
  }

  private async send(): Promise<void> {
    const outcome = await this.outbox.sendNext();
    if (this.trouble === "failed") [this.trouble, this.problem] = [null, null];
    this.problem = problemOf(outcome) ?? this.problem;
    if (outcome.kind === "refused") {
      this.behind = "everything";
      return;
    }
    const { client, revision, edits, conflicts, unlisted_taxa } = outcome;
    // Every edit adds one to the revision, so any more is someone else's.
    if (client === this.outbox.client) this.savedSinceRevision += edits;
    const othersEdited = revision !== this.revision + this.savedSinceRevision;
    const wasAltered = conflicts.length > 0 || unlisted_taxa.length > 0;
    this.hasMissedNews ||= othersEdited || wasAltered;
    if (this.hasMissedNews && this.behind === "no") this.behind = "changes";
    // Edits that rest on each other must have one base, by which the server keeps them together in a conflict.
    if (!this.hasMissedNews && !this.outbox.size) [this.revision, this.savedSinceRevision] = [revision, 0];
    this.onSaved();
  }

  private readTracks({ tracks }: TrackPage): SavedTrack[] {
    return tracks.map((track) => ({
      ...readTrack(track),
      number: track.number,
      editedHere: track.client === this.outbox.client,
    }));
  }

  private async loadPage(): Promise<void> {
    const page = await this.server.tracks(this.nextPage ?? {});
    this.nextPage = page.next ? { after: page.next } : null;
    this.loadedUntil = page.complete_until;
    this.store.load(this.readTracks(page));
  }

  private async readExtras(): Promise<Extras> {
    const rejections = this.store.readOnly ? { rejected: [] } : this.server.rejections();
    const [events, { rejected }] = await Promise.all([this.server.events(), rejections]);
    return { ...events, rejected };
  }

  private receiveExtras({ marked, confirmed, labels, rejected }: Extras): void {
    [this.confirmed, this.labels] = [confirmed.map(readEvent), labels];
    this.store.receiveRejected(rejected);
    if (this.store.receiveEvents(marked.map(readEvent))) this.surprises++;
  }

  private async catchUp(): Promise<void> {
    const [extent, sequence] = [this.behind, this.outbox.sequence];
    const everything = extent === "everything";
    const pages: TrackPage[] = [];
    let summary: Summary;
    let extras: Extras | undefined;
    this.behind = "no";
    try {
      summary = await this.server.summary();
      this.isRenumbered = !this.framesKeepNumbers && summary.frame_count !== this.store.frameCount;
      if (this.isRenumbered) {
        this.problem = RENUMBERED; // the server's tracks would be on the wrong pictures here
        return;
      }
      // This page's own edits are asked for too, since the server may have renumbered or marked those fish.
      const query = everything ? {} : { since: this.revision };
      if (everything || summary.revision !== this.revision) pages.push(await this.server.tracks(query));
      for (let after = pages[0]?.next; after; after = pages.at(-1)?.next)
        pages.push(await this.server.tracks({ ...query, after }));
      if (pages.length) extras = await this.readExtras();
    } catch (error) {
      this.behind = extent;
      throw error;
    }
    // An edit made meanwhile is not in this news, and would be overwritten by it.
    if (sequence !== this.outbox.sequence) {
      this.behind = extent;
      return;
    }
    [this.revision, this.savedSinceRevision, this.hasMissedNews] = [summary.revision, 0, false];
    this.shared = summary.shared;
    this.submitted = summary.state === "submitted";
    this.submittedBefore = summary.submitted_revision !== null;
    if (!extras) return;
    this.arrivals++;
    this.contestedNumbers = summary.last_number;
    this.receiveExtras(extras);
    const changed = this.store.receive({
      tracks: pages.flatMap((page) => this.readTracks(page)),
      deleted: everything ? this.store.tracks().map(({ key }) => key) : pages.flatMap((page) => page.deleted),
      coverage: union(readRanges(summary.coverage), this.watched),
      scope: scopeOf(summary),
      lastNumber: summary.last_number,
    });
    if (changed) this.surprises++;
  }
}

/** What is read whole, beside the tracks. */
type Extras = EventList & { rejected: string[] };

function problemOf(outcome: Outcome): string | null {
  if (outcome.kind === "refused") return `One edit could not be saved and was taken back. ${outcome.message}`;
  return outcome.unlisted_taxa.length ? UNLISTED : null;
}

function troubleOf(error: unknown): SaveStatus {
  if (!(error instanceof ApiError) || [502, 503, 504].includes(error.status)) return "offline";
  return error.status === 401 || error.status === 403 ? "signed-out" : "failed";
}
