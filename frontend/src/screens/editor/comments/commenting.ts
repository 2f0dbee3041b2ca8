import { CommentOutbox } from "../../../comments/outbox";
import { type Comment, commentServer } from "../../../comments/server";
import { type Anchor, WorkComments } from "../../../comments/work-comments";
import { type Box, distance, hitShape, type ImagePoint } from "../../../geometry";
import { type FrameObject, stateAt } from "../../../model";
import { frameNoun, type StagePointer } from "../../../player";
import type { SaveStatus, Session } from "../../../sync";
import type { Command } from "../../../ui/commands";
import type { Emitter } from "../../../ui/emitter";
import { capitalised } from "../../../ui/words";
import type { Editor } from "../editor";
import type { Chapter } from "../recording/chapter";
import { PIN, placePin } from "./pin";

export const COMMENT_KEY = ";";
const REACH_PIXELS = 8;

interface CommentedRecording {
  readonly changed: Emitter;
  readonly chapters: readonly Chapter[];
  readonly current: Chapter;
  readonly editor: Editor;
  readonly frame: number;
  goTo(position: number): void;
}

/** A comment in any chapter, and its position on the recording's timeline. */
export interface ListedComment {
  comment: Comment;
  chapter: Chapter;
  position: number;
}

const fishAnchor = (frame: number, { track, box }: FrameObject): Anchor => ({
  frame,
  box: [box.x, box.y, box.w, box.h],
  track: track.key,
});

/** Pinning, reading and answering comments in the editor, over all of a recording's chapters. */
export class Commenting {
  readonly outbox: CommentOutbox;
  /** In the order of the timeline. */
  listed: readonly ListedComment[] = [];
  open: readonly ListedComment[] = [];
  /** Whether the next click says what a new comment is about. */
  isPlacing = false;
  isSendingBack = false;
  private readonly ofChapter = new Map<Chapter, WorkComments>();
  private writing: { anchor: Anchor; chapter: Chapter } | null = null;
  /** Unsent words outlive the closing of their box. By the comment that they answer, or by their purpose. */
  private readonly typed = new Map<string, string>();
  private shownKey: string | null = null;

  constructor(
    private readonly recording: CommentedRecording,
    private readonly user: number,
  ) {
    const outbox = new CommentOutbox(commentServer, () => localStorage, user);
    this.outbox = outbox;
    const catchUp = () => Promise.all([outbox.flush(), ...this.works.map((work) => work.refresh())]);
    for (const event of ["online", "focus"]) addEventListener(event, catchUp);
    addEventListener("beforeunload", (event) => {
      const isStuck = outbox.waiting.length && (outbox.trouble || !outbox.durable);
      if (isStuck || (this.draft && this.textOf("new"))) event.preventDefault();
    });
    void outbox.flush();
  }

  /** Read a chapter's comments, now that its work is open. */
  join(chapter: Chapter, session: Session): void {
    const subject = { video: chapter.video.id, work: chapter.groundTruth as number, user: this.user };
    const work = new WorkComments(subject, commentServer, this.outbox);
    this.ofChapter.set(chapter, work);
    work.changed.subscribe(() => this.relist());
    void work.refresh();
    // Submitting answers a sending back, and ends a blind task.
    let { state } = session;
    session.subscribe(() => {
      if (state !== session.state) void work.refresh();
      state = session.state;
    });
  }

  /** Those of the chapter on show. */
  get comments(): WorkComments {
    return this.ofChapter.get(this.recording.current) as WorkComments;
  }

  get works(): WorkComments[] {
    return [...this.ofChapter.values()];
  }

  get status(): SaveStatus {
    return this.outbox.trouble ?? (this.outbox.waiting.length ? "saving" : "saved");
  }

  /** What the comment being written is about. */
  get draft(): Anchor | null {
    return this.writing?.chapter === this.recording.current ? this.writing.anchor : null;
  }

  /** The comment whose thread is open. */
  get shown(): Comment | null {
    return this.comments.all.find(({ key }) => key === this.shownKey) ?? null;
  }

  /** What has a pin on the frame on show: its own comments, and those on its fish. */
  get pins(): { anchor: Anchor; box: Box; comment: Comment | null }[] {
    const { shown, draft, comments } = this;
    const listed = [...comments.open, ...(shown?.resolved ? [shown] : [])];
    return [...listed, ...(draft ? [draft] : [])].flatMap((anchor, index) => {
      const box = this.boxOf(anchor);
      return box ? [{ anchor, box, comment: listed[index] ?? null }] : [];
    });
  }

  /** Where a box's pin is on screen, and the point that it marks. */
  pinOf(box: Box) {
    return placePin(this.editor.viewport, box);
  }

  /** Such as "Fish 3, frame 120". */
  describe({ track, frame }: Anchor, chapter = this.recording.current): string {
    const { current, chapters, editor } = this.recording;
    const where = `${frameNoun(chapter.video)} ${frame}`;
    if (chapter !== current) return `Chapter ${chapters.indexOf(chapter) + 1}, ${where}`;
    if (!track) return capitalised(where);
    return `${editor.store.track(track) ? editor.nameOf(track) : "A fish that is gone"}, ${where}`;
  }

  textOf(box: string): string {
    return this.typed.get(box) ?? "";
  }

  type(box: string, text: string): void {
    this.typed.set(box, text);
    this.recording.changed.emit();
  }

  set(change: Partial<Pick<Commenting, "isPlacing" | "isSendingBack">>): void {
    Object.assign(this, change);
    this.recording.changed.emit();
  }

  close(): void {
    this.shownKey = this.writing = null;
    this.set({ isPlacing: false, isSendingBack: false });
  }

  /** Go to a comment's frame, and open its thread. */
  show({ comment, chapter, position }: ListedComment): void {
    this.close();
    this.shownKey = comment.key;
    this.recording.goTo(position);
    if (chapter !== this.recording.current) return; // it is still opening
    const { player, viewport, store, mode } = this.editor;
    if (mode === "edit" && store.track(comment.track)) this.editor.select(comment.track);
    const [x = 0, y = 0, w = 0, h = 0] = comment.box ?? [];
    player.lookAt(comment.frame, () => comment.box && viewport.keepInView({ x, y, w, h }));
    this.editor.set({ hidden: false });
  }

  pinDraft(): void {
    const text = this.textOf("new").trim();
    if (!this.draft || !text) return;
    this.comments.pin(this.draft, text);
    this.typed.delete("new");
    this.close();
  }

  answer(comment: Comment, action: "none" | "resolve" | "reopen"): void {
    const text = this.textOf(comment.key).trim();
    if (!text && action === "none") return;
    this.typed.delete(comment.key);
    this.comments.reply(comment, text, action);
    if (action === "resolve") this.close();
  }

  /** The chapters' work that this person may send back, the one on show first. */
  get returnable(): WorkComments[] {
    return [...new Set([this.comments, ...this.works])].filter(({ maySendBack }) => maySendBack);
  }

  get hasSomethingToSendBack(): boolean {
    return Boolean(this.textOf("send-back").trim()) || this.returnable.some(({ open }) => open.length);
  }

  sendBack(): void {
    if (!this.hasSomethingToSendBack) return;
    const message = this.textOf("send-back").trim();
    for (const [index, work] of this.returnable.entries())
      work.sendBack(index ? "" : message, work === this.comments ? this.editor.frame : 0);
    this.typed.delete("send-back");
    this.close();
  }

  /** The stage's pointer: a click places a comment or opens a pin, and all else is for the tools. */
  pointerOver(tools: Required<StagePointer>): StagePointer {
    let isOurs = false;
    return {
      down: (at, event) => {
        isOurs = this.isPlacing || Boolean(this.commentAt(at));
        return !isOurs && tools.down(at, event);
      },
      tap: (at) => (isOurs ? this.click(at) : tools.tap(at)),
      move: (at, event) => tools.move(at, event),
      up: (at, event) => tools.up(at, event),
      rightTap: (at) => tools.rightTap(at),
      leave: () => tools.leave(),
      cancel: () => tools.cancel(),
    };
  }

  /** These go first in the editor's table, since Enter and Esc have other uses. */
  get commands(): Command[] {
    const group = "Comment";
    return [
      {
        ...{ id: "comment", label: "Comment on a fish or a place", group },
        keys: [COMMENT_KEY],
        active: () => this.isPlacing,
        run: () => this.togglePlacing(),
      },
      {
        ...{ id: "comment-here", label: "Then: on the selected fish, or the whole frame", group },
        keys: ["Enter"],
        enabled: () => this.isPlacing,
        run: () => this.writeAboutSelection(),
      },
      {
        ...{ id: "next-comment", label: "Next open comment", group, keys: [":"] },
        enabled: () => this.open.length > 0,
        run: () => this.showNext(),
      },
      {
        ...{ id: "close-comment", label: "Close the comment", group, keys: ["Esc"] },
        enabled: () => this.isPlacing || Boolean(this.draft ?? this.shown),
        run: () => this.close(),
      },
    ];
  }

  private get editor(): Editor {
    return this.recording.editor;
  }

  /** A fish's comment stays on it as it swims or is redrawn. If the fish goes, it stays where the fish was. */
  private boxOf({ track, frame, box }: Anchor): Box | null {
    const fish = this.editor.store.track(track);
    const state = fish && stateAt(fish, this.editor.frame);
    if (state && !state.outside) return state.box;
    if (!box || frame !== this.editor.frame) return null;
    const [x = 0, y = 0, w = 0, h = 0] = box;
    return { x, y, w, h };
  }

  private commentAt(at: ImagePoint): Comment | null {
    if (this.editor.hidden) return null;
    const point = this.editor.viewport.toScreen(at);
    return this.pins.find(({ box }) => distance(this.pinOf(box).head, point) <= PIN.radius)?.comment ?? null;
  }

  private click(at: ImagePoint): void {
    const { store, frame, viewport, player } = this.editor;
    if (this.isPlacing) {
      const { width, height } = player.picture;
      const fish = hitShape(store.objectsAt(frame), at, REACH_PIXELS / viewport.scaleY);
      const isInside = at.x >= 0 && at.y >= 0 && at.x <= width && at.y <= height;
      const place = { frame, box: isInside ? [at.x, at.y, 0, 0] : null, track: "" };
      this.write(fish ? fishAnchor(frame, fish) : place);
    } else {
      const key = this.commentAt(at)?.key ?? null;
      this.close();
      this.shownKey = key;
    }
  }

  private togglePlacing(): void {
    const isPlacing = !this.isPlacing;
    this.close();
    this.editor.player.pause();
    this.set({ isPlacing });
  }

  private writeAboutSelection(): void {
    const { store, frame, selected } = this.editor;
    const fish = store.objectsAt(frame).find(({ track }) => track.key === selected);
    this.write(fish ? fishAnchor(frame, fish) : { frame, box: null, track: "" });
  }

  private write(anchor: Anchor): void {
    this.editor.player.pause();
    this.writing = { anchor, chapter: this.recording.current };
    this.set({ isPlacing: false });
  }

  private showNext(): void {
    const { open, recording } = this;
    const from = open.findIndex(({ comment }) => comment.key === this.shownKey);
    const next = from < 0 ? open.find(({ position }) => position >= recording.frame) : open[from + 1];
    const wanted = next ?? open[0];
    if (wanted) this.show(wanted);
  }

  private relist(): void {
    this.listed = this.recording.chapters.flatMap((chapter) =>
      (this.ofChapter.get(chapter)?.all ?? []).map((comment) => ({
        comment,
        chapter,
        position: chapter.first + comment.frame,
      })),
    );
    this.open = this.listed.filter(({ comment }) => !comment.resolved);
    this.showLinked();
    this.recording.changed.emit();
  }

  /** Open the comment that the page's address names, once. */
  private showLinked(): void {
    const address = new URL(location.href);
    const linked = this.listed.find(({ comment }) => comment.key === address.searchParams.get("comment"));
    if (!linked) return;
    address.searchParams.delete("comment");
    history.replaceState(history.state, "", address);
    this.show(linked);
  }
}
