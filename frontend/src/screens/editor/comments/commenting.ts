import { CommentOutbox } from "../../../comments/outbox";
import { type Comment, commentServer } from "../../../comments/server";
import { type Anchor, WorkComments } from "../../../comments/work-comments";
import { type Box, distance, hitShape, type ImagePoint, imagePoint, screenPoint } from "../../../geometry";
import { type FrameObject, stateAt } from "../../../model";
import { frameNoun, type StagePointer } from "../../../player";
import type { Command } from "../../../ui/commands";
import { capitalised } from "../../../ui/words";
import type { EditorState } from "../state";

export const COMMENT_KEY = ";";
/** In screen pixels. A pin stands up and to the right of its place, so that the place can still be clicked. */
export const PIN = { radius: 9, offset: 16 };
const REACH_PIXELS = 8;

let pageOutbox: CommentOutbox | undefined;

/** Every chapter's editor uses the same one. */
function outboxOf(user: number): CommentOutbox {
  if (pageOutbox) return pageOutbox;
  const outbox = new CommentOutbox(commentServer, () => localStorage, user);
  for (const event of ["online", "focus"]) addEventListener(event, () => outbox.flush());
  addEventListener("beforeunload", (event) => {
    if (outbox.waiting.length && (outbox.trouble || !outbox.durable)) event.preventDefault();
  });
  pageOutbox = outbox;
  return outbox;
}

const fishAnchor = (frame: number, { track, box }: FrameObject): Anchor => ({
  frame,
  box: [box.x, box.y, box.w, box.h],
  track: track.key,
});

/** Pinning, reading and answering comments in the editor. */
export class Commenting {
  readonly comments: WorkComments;
  /** Whether the next click says what a new comment is about. */
  isPlacing = false;
  /** What the comment being written is about. */
  draft: Anchor | null = null;
  isSendingBack = false;
  /** Unsent words outlive the closing of their box. By the comment that they answer, or by their purpose. */
  private readonly typed = new Map<string, string>();
  private shownKey: string | null = null;

  constructor(private readonly editor: EditorState) {
    const { props, session } = editor;
    const subject = { video: props.video.id, work: props.groundTruth, user: props.userId };
    this.comments = new WorkComments(subject, commentServer, outboxOf(props.userId));
    this.comments.changed.subscribe(() => editor.changed.emit());
    void this.comments.outbox.flush();
    void this.comments.refresh().then(() => this.showLinked());
    for (const event of ["online", "focus"]) addEventListener(event, () => this.comments.refresh());
    addEventListener("beforeunload", (event) => this.draft && this.textOf("new") && event.preventDefault());
    // Submitting answers a sending back, and ends a blind task.
    let { state } = session;
    session.subscribe(() => {
      if (state !== session.state) void this.comments.refresh();
      state = session.state;
    });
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
  pinOf({ x, y, w }: Box) {
    const tip = this.editor.viewport.toScreen(imagePoint(x + w, y));
    const across = tip.x + PIN.offset + PIN.radius > this.editor.viewport.width ? -1 : 1;
    const down = tip.y - PIN.offset - PIN.radius < 0 ? 1 : -1;
    return { tip, head: screenPoint(tip.x + across * PIN.offset, tip.y + down * PIN.offset) };
  }

  /** Such as "Fish 3, frame 120". */
  describe({ track, frame }: Anchor): string {
    const { store, player } = this.editor;
    const where = `${frameNoun(player.video)} ${frame}`;
    if (!track) return capitalised(where);
    return `${store.track(track) ? this.editor.nameOf(track) : "A fish that is gone"}, ${where}`;
  }

  textOf(box: string): string {
    return this.typed.get(box) ?? "";
  }

  type(box: string, text: string): void {
    this.typed.set(box, text);
    this.editor.changed.emit();
  }

  set(change: Partial<Pick<Commenting, "isPlacing" | "draft" | "isSendingBack">>): void {
    Object.assign(this, change);
    this.editor.changed.emit();
  }

  close(): void {
    this.shownKey = null;
    this.set({ isPlacing: false, draft: null, isSendingBack: false });
  }

  /** Go to a comment's frame, and open its thread. */
  show(comment: Comment): void {
    const { player, viewport, store, mode } = this.editor;
    this.close();
    this.shownKey = comment.key;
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

  get hasSomethingToSendBack(): boolean {
    return Boolean(this.textOf("send-back").trim() || this.comments.open.length);
  }

  sendBack(): void {
    if (!this.hasSomethingToSendBack) return;
    this.comments.sendBack(this.textOf("send-back").trim(), this.editor.frame);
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
        ...{ id: "comment", label: "Comment on a fish or a place", group, icon: "comment" },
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
        enabled: () => this.comments.open.length > 0,
        run: () => this.showNext(),
      },
      {
        ...{ id: "close-comment", label: "Close the comment", group, keys: ["Esc"] },
        enabled: () => this.isPlacing || Boolean(this.draft ?? this.shown),
        run: () => this.close(),
      },
    ];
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
      this.shownKey = this.commentAt(at)?.key ?? null;
      this.set({ draft: null });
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

  private write(draft: Anchor): void {
    this.editor.player.pause();
    this.set({ isPlacing: false, draft });
  }

  private showNext(): void {
    const { open } = this.comments;
    const from = open.findIndex(({ key }) => key === this.shownKey);
    const next =
      (from < 0 ? open.find(({ frame }) => frame >= this.editor.frame) : open[from + 1]) ?? open[0];
    if (next) this.show(next);
  }

  /** Open the comment that the page's address names, once. */
  private showLinked(): void {
    const address = new URL(location.href);
    const linked = this.comments.all.find(({ key }) => key === address.searchParams.get("comment"));
    if (!linked) return;
    address.searchParams.delete("comment");
    history.replaceState(history.state, "", address);
    this.show(linked);
  }
}
