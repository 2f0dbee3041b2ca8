import { randomKey } from "../model";
import { Emitter } from "../ui/emitter";
import type { CommentOutbox } from "./outbox";
import type { Comment, CommentServer, Remark, Reply } from "./server";

/** What a comment is pinned to. With no box it is the whole frame, and with no track a place. */
export type Anchor = Pick<Comment, "frame" | "box" | "track">;

export interface CommentedWork {
  video: number;
  work: number;
  /** Who is reading. */
  user: number;
}

/** The comments as they will be once the server has this remark. They may hold it already. */
function withRemark(comments: readonly Comment[], remark: Remark, user: number): readonly Comment[] {
  const said = { user, author: "", created_at: new Date().toISOString() };
  const isIt = ({ key }: Comment) => key === remark.comment;
  if (remark.kind === "delete") return comments.filter((comment) => !isIt(comment));
  if (remark.kind === "pin") {
    const { comment: key, text, frame, box, track } = remark;
    const fresh = { ...said, key, text, frame, box, track, resolved: false, replies: [] };
    return comments.some(isIt) ? comments : [...comments, fresh];
  }
  const { key, text, action } = remark;
  return comments.map((comment) => {
    if (!isIt(comment) || comment.replies.some((reply) => reply.key === key)) return comment;
    const resolved = action === "none" ? comment.resolved : action === "resolve";
    return { ...comment, resolved, replies: [...comment.replies, { ...said, key, text, action }] };
  });
}

/** The comments on one ground truth: the server's, and over them what this person has not yet sent. */
export class WorkComments {
  readonly changed = new Emitter();
  /** In the order of their frames. */
  all: readonly Comment[] = [];
  open: readonly Comment[] = [];
  /** Whether the work is with its author again. */
  isSentBack = false;
  maySendBack = false;
  /** For an expert: why its author would read no note, if that is so. */
  unreachable = "";
  /** Whether the last attempt to read them failed. */
  failed = false;
  private known: readonly Comment[] = [];
  private reads = 0;

  constructor(
    readonly subject: CommentedWork,
    private readonly server: CommentServer,
    readonly outbox: CommentOutbox,
  ) {
    outbox.changed.subscribe(() => this.rebuild());
    outbox.delivered.subscribe((remark) => {
      if (remark.work !== subject.work) return;
      this.known = withRemark(this.known, remark, subject.user);
      void this.refresh();
    });
  }

  async refresh(): Promise<void> {
    const turn = ++this.reads; // an earlier reading that arrives late may lack what was sent since
    const listing = await this.server.list(this.subject.work).catch(() => null);
    if (turn !== this.reads) return;
    this.failed = !listing;
    if (listing) {
      this.known = listing.comments;
      this.isSentBack = listing.sent_back;
      this.maySendBack = listing.may_send_back;
      this.unreachable = listing.unreachable;
    }
    this.rebuild();
  }

  pin(anchor: Anchor, text: string, sendBack = false): void {
    this.outbox.add({ ...this.about(randomKey()), ...anchor, kind: "pin", text, sendBack });
  }

  reply({ key }: Comment, text: string, action: Reply["action"] = "none"): void {
    this.outbox.add({ ...this.about(key), kind: "reply", key: randomKey(), text, action });
  }

  mayDelete({ user, replies }: Comment): boolean {
    return user === this.subject.user && replies.every((reply) => reply.user === user || !reply.text);
  }

  delete({ key }: Comment): void {
    this.outbox.add({ ...this.about(key), kind: "delete" });
  }

  /** Send the work back with its open comments, and with a message about the whole of it if there is one. */
  sendBack(message: string, frame: number): void {
    const { open } = this;
    if (message) this.pin({ frame, box: null, track: "" }, message, true);
    for (const comment of open) this.reply(comment, "", "send-back");
  }

  private about(comment: string) {
    return { video: this.subject.video, work: this.subject.work, comment };
  }

  private rebuild(): void {
    const { work, user } = this.subject;
    this.all = this.outbox.waiting
      .filter(({ remark }) => remark.work === work)
      .reduce((comments, { remark }) => withRemark(comments, remark, user), this.known)
      .toSorted((a, b) => a.frame - b.frame);
    this.open = this.all.filter(({ resolved }) => !resolved);
    this.changed.emit();
  }
}
