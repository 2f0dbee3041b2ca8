/** A comment with its replies, and the box in which either is written. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Comment, Reply } from "./server";
import type { WorkComments } from "./work-comments";

/** As in annotator/comments/models.py. */
const MAX_COMMENT = 2000;

const DEEDS: Record<Reply["action"], string> = {
  none: "",
  resolve: "resolved this",
  reopen: "reopened this",
  "send-back": "sent the work back",
};

export const writerOf = (said: Comment | Reply, { subject }: WorkComments): string =>
  said.user === subject.user ? "You" : said.author;

function Message({ said, comments }: { said: Comment | Reply; comments: WorkComments }) {
  const when = new Date(said.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return (
    <li>
      <b>{writerOf(said, comments)}</b>{" "}
      <span class="muted">
        {"action" in said && DEEDS[said.action]} · <time dateTime={said.created_at}>{when}</time>
      </span>
      {said.text && <p>{said.text}</p>}
    </li>
  );
}

export function Thread({ comment, comments }: { comment: Comment; comments: WorkComments }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <ol class="comment-thread" tabIndex={0}>
      <Message said={comment} comments={comments} />
      {comment.replies.map((reply) => (
        <Message key={`reply ${reply.key}`} said={reply} comments={comments} />
      ))}
    </ol>
  );
}

interface ComposerProps {
  label: string;
  text: string;
  focused?: boolean;
  onInput: (text: string) => void;
  onSend: () => void;
  /** Its buttons. */
  children: ComponentChildren;
}

/** Enter sends, and Shift+Enter starts a new line. */
export function Composer({ label, text, focused, onInput, onSend, children }: ComposerProps) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (focused && field.current?.focus()), [focused]);
  const send = (event: Event) => {
    event.preventDefault();
    onSend();
  };
  return (
    <form class="comment-composer" onSubmit={send}>
      <textarea
        ref={field}
        aria-label={label}
        placeholder={`${label}…`}
        rows={2}
        maxLength={MAX_COMMENT}
        value={text}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && send(event)}
      />
      <div class="row end">{children}</div>
    </form>
  );
}
