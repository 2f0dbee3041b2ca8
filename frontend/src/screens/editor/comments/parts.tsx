/** The comments' places on the editor's screen: the sidebar, a card over the picture, and the header. */
import type { ComponentChildren } from "preact";
import type { Comment } from "../../../comments/server";
import { Composer, Thread, writerOf } from "../../../comments/thread";
import type { Anchor } from "../../../comments/work-comments";
import { CommandButton, commandById } from "../../../ui/commands";
import { Dialog } from "../../../ui/dialog";
import { Icon } from "../../../ui/icons";
import { counted } from "../../../ui/words";
import type { Recording, RecordingProps } from "../recording/recording";
import { COMMENT_KEY, type ListedComment } from "./commenting";

interface Props {
  recording: Recording;
}

export function CommentsPanel({ recording, commands }: RecordingProps) {
  const { commenting } = recording;
  const { comments, shown, listed, open } = commenting;
  const row = (each: ListedComment) => {
    const { comment, chapter } = each;
    return (
      <button
        key={comment.key}
        type="button"
        class="tool editor-comment"
        aria-pressed={comment === shown}
        onClick={() => commenting.show(each)}
      >
        <span class={comment.resolved ? "muted" : undefined}>{comment.text}</span>
        <span class="muted">
          {comment.resolved && "Resolved · "}
          {writerOf(comment, comments)} · {commenting.describe(comment, chapter)}
        </span>
      </button>
    );
  };
  return (
    <>
      {commenting.works.some(({ failed }) => failed) && (
        <p class="editor-empty">The comments could not be loaded.</p>
      )}
      <div class="editor-comments">
        {[...open, ...listed.filter(({ comment }) => comment.resolved)].map(row)}
      </div>
      <div class="editor-quick">
        <CommandButton command={commandById(commands, "comment")}>
          Add a comment <kbd>{COMMENT_KEY}</kbd>
        </CommandButton>
      </div>
    </>
  );
}

/** It keeps to the side of the picture that its pin is not on. */
function Card({ recording, anchor, children }: Props & { anchor: Anchor; children: ComponentChildren }) {
  const { commenting, editor } = recording;
  const pin = commenting.pins.find((each) => each.anchor === anchor);
  const isOnTheRight = pin && commenting.pinOf(pin.box).tip.x > editor.viewport.width / 2;
  return (
    <section
      class="comment-card"
      aria-label="Comment"
      data-side={isOnTheRight ? "left" : "right"}
      onKeyDown={(event) => {
        if (event.key !== "Escape") return;
        event.preventDefault();
        commenting.close();
      }}
    >
      <div class="row spread">
        <h2>{commenting.describe(anchor)}</h2>
        <button type="button" class="tool" aria-label="Close" onClick={() => commenting.close()}>
          <Icon name="close" />
        </button>
      </div>
      {children}
    </section>
  );
}

function NewCommentCard({ recording, anchor }: Props & { anchor: Anchor }) {
  const { commenting } = recording;
  const text = commenting.textOf("new");
  return (
    <Card recording={recording} anchor={anchor}>
      <Composer
        focused
        label="Your comment"
        text={text}
        onInput={(typed) => commenting.type("new", typed)}
        onSend={() => commenting.pinDraft()}
      >
        <button type="submit" class="primary" disabled={!text.trim()}>
          Pin it
        </button>
      </Composer>
    </Card>
  );
}

function ThreadCard({ recording, comment }: Props & { comment: Comment }) {
  const { commenting } = recording;
  const { comments } = commenting;
  const text = commenting.textOf(comment.key);
  const remove = () => confirm("Delete this comment?") && comments.delete(comment);
  return (
    <Card recording={recording} anchor={comment}>
      <Thread comment={comment} comments={comments} />
      <Composer
        label="Your reply"
        text={text}
        onInput={(typed) => commenting.type(comment.key, typed)}
        onSend={() => commenting.answer(comment, "none")}
      >
        {comments.mayDelete(comment) && (
          <button type="button" class="quiet danger" onClick={remove}>
            Delete
          </button>
        )}
        <button type="submit" disabled={!text.trim()}>
          Reply
        </button>
        <button
          type="button"
          class="primary"
          onClick={() => commenting.answer(comment, comment.resolved ? "reopen" : "resolve")}
        >
          {comment.resolved ? "Reopen" : "Resolve"}
        </button>
      </Composer>
    </Card>
  );
}

export function CommentCard({ recording }: Props) {
  const { draft, shown, isPlacing } = recording.commenting;
  if (isPlacing)
    return (
      <p class="editor-message" role="status">
        Click a fish or a place to comment on. <kbd>Enter</kbd> takes the{" "}
        {recording.editor.track ? "selected fish" : "whole picture"}.
      </p>
    );
  if (draft) return <NewCommentCard recording={recording} anchor={draft} />;
  return shown && <ThreadCard recording={recording} comment={shown} />;
}

/** What has not reached the server. */
export function CommentNotices({ recording }: Props) {
  const { outbox } = recording.commenting;
  const [refused] = outbox.refused;
  const words = refused && "text" in refused.remark && refused.remark.text;
  return (
    <>
      {outbox.trouble && (
        <div class="notice warning" role="alert">
          <Icon name="warning" />
          <p>
            {counted(outbox.waiting.length, "comment is", "comments are")} not sent yet.{" "}
            {outbox.durable ? "This browser keeps trying" : "Keep this page open: it keeps trying"}
            {outbox.trouble === "signed-out" ? ", but you must sign in again." : "."}
          </p>
          {outbox.trouble === "signed-out" && (
            <a class="button" href={recording.editor.props.signInUrl} target="_blank" rel="noopener">
              Sign in
            </a>
          )}
        </div>
      )}
      {refused && (
        <div class="notice warning" role="alert">
          <Icon name="warning" />
          <p>
            A comment was not saved. {refused.refusal} {words && `You wrote: “${words}”`}
          </p>
          <button type="button" onClick={() => outbox.drop(refused)}>
            Dismiss
          </button>
        </div>
      )}
    </>
  );
}

function SendBackDialog({ recording }: Props) {
  const { commenting, editor } = recording;
  const open = commenting.returnable.flatMap((work) => work.open);
  return (
    <Dialog title={`Send back to ${editor.props.label}`} onClose={() => commenting.close()}>
      <p>
        {open.length
          ? `They see it on their overview, with ${counted(open.length, "open comment")}.`
          : `Say what should change. To point at a fish or a place, close this and press ${COMMENT_KEY} first.`}{" "}
        What they submitted still counts until they submit again.
      </p>
      <Composer
        focused
        label={open.length ? "A message, if you like" : "Your message"}
        text={commenting.textOf("send-back")}
        onInput={(typed) => commenting.type("send-back", typed)}
        onSend={() => commenting.sendBack()}
      >
        <button type="submit" class="primary" disabled={!commenting.hasSomethingToSendBack}>
          Send back
        </button>
      </Composer>
    </Dialog>
  );
}

/** For the header: that the work was sent back, and an expert's way to do so. */
export function SendBack({ recording }: Props) {
  const { commenting, editor } = recording;
  const { unreachable } = commenting.comments;
  const mayReturn = commenting.returnable.length > 0;
  const begin = () => (mayReturn ? commenting.set({ isSendingBack: true }) : editor.say(unreachable));
  return (
    <>
      {commenting.works.some(({ isSentBack }) => isSentBack) && <span class="badge warn">Sent back</span>}
      {(mayReturn || unreachable) && (
        <button type="button" onClick={begin}>
          Send back…
        </button>
      )}
      {commenting.isSendingBack && <SendBackDialog recording={recording} />}
    </>
  );
}
