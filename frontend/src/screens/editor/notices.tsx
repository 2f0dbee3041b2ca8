import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { type Conflict, resolveConflict } from "../../model";
import { Icon } from "../../ui/icons";
import { counted } from "../../ui/words";
import type { Editor } from "./editor";

function Notice({ children }: { children: ComponentChildren }) {
  return (
    <div class="notice warning" role="alert">
      <Icon name="warning" />
      {children}
    </div>
  );
}

function Action({ run, children }: { run: () => void; children: ComponentChildren }) {
  return (
    <button type="button" onClick={run}>
      {children}
    </button>
  );
}

function ConflictNotice({ editor, conflict, more }: { editor: Editor; conflict: Conflict; more: number }) {
  const { key, mine, theirs, message } = conflict;
  const keep = (which: "mine" | "theirs" | "both") => () =>
    editor.attempt(() => resolveConflict(editor.store, key, which));
  const shown = mine ?? theirs;
  return (
    <Notice>
      <p>
        {message} {more > 0 && `${counted(more, "more conflict")} after this one.`}
      </p>
      {shown && <Action run={() => editor.reveal(shown)}>Show</Action>}
      {mine && theirs ? (
        <>
          <Action run={keep("mine")}>Keep {editor.nameOf(mine.key).toLowerCase()}</Action>
          <Action run={keep("theirs")}>Keep {editor.nameOf(theirs.key).toLowerCase()}</Action>
          <Action run={keep("both")}>Keep both</Action>
        </>
      ) : (
        <>
          <Action run={keep("both")}>Keep it</Action>
          <Action run={keep(mine ? "theirs" : "mine")}>Delete it</Action>
        </>
      )}
    </Notice>
  );
}

/** What stands between the person's work and the server. They float, so that the picture never jumps. */
export function Notices({ editor }: { editor: Editor }) {
  const { session, store, editable } = editor;
  const conflicts = useMemo(() => (editable ? session.conflicts : []), [session, editable, store.tracks()]);
  const waiting = session.unsaved ? `${counted(session.unsaved, "edit is", "edits are")} waiting. ` : "";
  const safety = session.durable
    ? "Your work is kept in this browser"
    : "Keep this page open: your work is held in it";
  return (
    <div class="editor-notices">
      {session.status === "offline" && editable && (
        <Notice>
          <p>
            The server cannot be reached. {waiting}
            {safety} and is saved when the connection is back.
          </p>
        </Notice>
      )}
      {session.status === "signed-out" && (
        <Notice>
          <p>
            You are signed out. {waiting}
            {safety} and is saved once you sign in.
          </p>
          <a class="button" href={editor.props.signInUrl} target="_blank" rel="noopener">
            Sign in
          </a>
        </Notice>
      )}
      {session.problem && (
        <Notice>
          <p>{session.problem}</p>
          <Action run={() => session.dismissProblem()}>Dismiss</Action>
        </Notice>
      )}
      {editor.outlining.notice && (
        <Notice>
          <p>{editor.outlining.notice}</p>
          <Action run={() => editor.outlining.dismiss()}>Dismiss</Action>
        </Notice>
      )}
      {conflicts[0] && <ConflictNotice editor={editor} conflict={conflicts[0]} more={conflicts.length - 1} />}
    </div>
  );
}
