import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import {
  type Conflict,
  eventConflicts,
  firstFrame,
  fishConflicts,
  lastFrame,
  type MarkedEvent,
  type Side,
  settleEventConflict,
  settleFishConflict,
  sideMadeHere,
  type Track,
} from "../../model";
import type { Session } from "../../sync";
import { Icon } from "../../ui/icons";
import { counted } from "../../ui/words";
import type { Editor } from "./editor";
import { frameSpan } from "./words";

const SIDES = ["first", "second"] as const;

const frameWords = (first: number, last: number) =>
  `${first === last ? "frame" : "frames"} ${frameSpan(first, last)}`;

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

interface ConflictProps<T> {
  conflict: Conflict<T>;
  /** What was edited, to begin a sentence. */
  subject: string;
  /** The version that was made in this tab, if that is known. */
  ours: Side | null;
  /** How many conflicts come after it. */
  more: number;
  nameOf(version: readonly T[]): string;
  describe(version: readonly T[]): string;
  show(shown: T): void;
  keep(side: Side | "both"): void;
}

function ConflictNotice<T>({
  conflict,
  subject,
  ours,
  more,
  nameOf,
  describe,
  show,
  keep,
}: ConflictProps<T>) {
  const { first, second } = conflict;
  const isEditedTwice = first.length > 0 && second.length > 0;
  const shown = second[0] ?? first[0];
  const whose = (side: Side) => {
    if (ours) return side === ours ? "This tab's version" : "The other tab's version";
    return side === "first" ? "One version" : "The other";
  };
  return (
    <Notice>
      <p>
        {isEditedTwice
          ? `${subject} was also edited in another tab. ${SIDES.map((side) => `${whose(side)} is ${describe(conflict[side])}.`).join(" ")}`
          : `${subject} was edited in one tab and deleted in another. It is kept for now.`}{" "}
        {more > 0 && `${counted(more, "more conflict")} after this one.`}
      </p>
      {shown && <Action run={() => show(shown)}>Show</Action>}
      {isEditedTwice &&
        SIDES.map((side) => (
          <Action key={side} run={() => keep(side)}>
            Keep {nameOf(conflict[side])}
          </Action>
        ))}
      <Action run={() => keep("both")}>{isEditedTwice ? "Keep both" : "Keep it"}</Action>
      {!isEditedTwice && <Action run={() => keep(first.length ? "second" : "first")}>Delete it</Action>}
    </Notice>
  );
}

/** The first of the conflicts between the person's tabs. */
function Conflicts({ editor }: { editor: Editor }) {
  const { store, species } = editor;
  const fish = useMemo(() => fishConflicts(store), [store, store.tracks()]);
  const events = eventConflicts(store);
  const more = fish.length + events.length - 1;
  const [[ofFish], [ofEvent]] = [fish, events];
  if (ofFish) {
    const nameOf = (tracks: readonly Track[]) =>
      `fish ${tracks.map(({ key }) => store.numberOf(key)).join(" and ")}`;
    const details = (track: Track) =>
      `${species.nameOf(track.taxon)}, ${frameWords(firstFrame(track), lastFrame(track))}`;
    return (
      <ConflictNotice
        conflict={ofFish}
        subject={editor.nameOf((ofFish.first[0] ?? ofFish).key)}
        ours={sideMadeHere(store, ofFish)}
        more={more}
        nameOf={nameOf}
        describe={(tracks) => `${nameOf(tracks)} (${tracks.map(details).join("; ")})`}
        show={(track) => editor.reveal(track)}
        keep={(side) => editor.attempt(() => settleFishConflict(store, ofFish, side))}
      />
    );
  }
  if (!ofEvent) return null;
  const describe = ([event]: readonly MarkedEvent[]) =>
    event ? `“${event.label}” (${frameWords(event.start, event.stop - 1)}, ${event.fish.length} fish)` : "";
  return (
    <ConflictNotice
      conflict={ofEvent}
      subject="An event"
      ours={null}
      more={more}
      nameOf={(version) => (version === ofEvent.first ? "the first" : "the second")}
      describe={describe}
      show={({ start }) => editor.player.goTo(start)}
      keep={(side) => editor.attempt(() => settleEventConflict(store, ofEvent, side))}
    />
  );
}

interface NoticesProps {
  editor: Editor;
  /** It may be another chapter's. */
  session: Session;
  children?: ComponentChildren;
}

/** What stands between the person's work and the server. They float, so that the picture never jumps. */
export function Notices({ editor, session, children }: NoticesProps) {
  const { editable } = editor;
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
      {children}
      {editable && <Conflicts editor={editor} />}
    </div>
  );
}
