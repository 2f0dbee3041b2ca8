import { useEffect, useMemo, useState } from "preact/hooks";
import { leaveFor, reasonOf } from "../../api/client";
import {
  type Coverage,
  frameTotal,
  intersect,
  isDoubtful,
  presence,
  setCovered,
  subtract,
  union,
} from "../../model";
import { frameNoun } from "../../player";
import { Dialog } from "../../ui/dialog";
import { useUpdates } from "../../ui/hooks";
import { counted } from "../../ui/words";
import { ScopeField } from "./coverage-panel";
import { doneWord } from "./labelling";
import type { Chapter } from "./recording/chapter";
import type { Recording } from "./recording/recording";
import { backLabel, FOOTAGE_NAMES, percentOf } from "./words";

/** Frames with a fish that are not recorded as looked at. */
const jumpedIn = ({ marked, coverage, ceded }: Chapter) => subtract(marked, union(coverage, ceded));

const unseenIn = ({ bounds, coverage, ceded }: Chapter) =>
  subtract([[bounds.start, bounds.stop]], union(coverage, ceded));

function Figure({ value, name }: { value: number | string; name: string }) {
  return (
    <div>
      <b>{value.toLocaleString("en")}</b> {name}
    </div>
  );
}

export function SubmitDialog({ recording, onClose }: { recording: Recording; onClose: () => void }) {
  const { editor, chapters, isChaptered } = recording;
  const { task } = editor.props;
  const { linked, video } = editor.player;
  const [noun, done] = [frameNoun(video), doneWord(editor)];
  const footage = isChaptered ? "recording" : FOOTAGE_NAMES[video.kind];
  const [progress, setProgress] = useState<"asking" | "sending" | "done">("asking");
  const [problem, setProblem] = useState("");
  // An answer may come for a chapter that is no longer on show.
  useUpdates(...chapters.map((chapter) => (chapter.editor ?? editor).changed));
  useEffect(() => void recording.refresh(), [recording]);
  const { tracks, objects, doubtful } = useMemo(
    () => {
      const tracks = chapters.flatMap((chapter) => chapter.tracks);
      const doubtful = tracks.flatMap(({ keyframes }) => keyframes.filter(isDoubtful)).length;
      return { tracks, doubtful, objects: frameTotal(tracks.flatMap(presence)) };
    },
    chapters.map((chapter) => chapter.tracks),
  );
  const framesIn = (pick: (chapter: Chapter) => Coverage) => frameTotal(chapters.flatMap(pick));
  const unnamed = tracks.filter(({ taxon }) => taxon === null).length;
  const undecided = chapters.reduce((sum, { editor }) => sum + (editor?.review.open.length ?? 0), 0);
  const [jumped, unseen] = [framesIn(jumpedIn), framesIn(unseenIn)];
  const leftOut = framesIn(({ marked, ceded }) => intersect(marked, ceded));
  const isOutlining = chapters.some(({ editor }) => editor?.outlining.waiting);
  const busy =
    progress === "sending" ||
    isOutlining ||
    chapters.some(({ session, editor }) => session?.loading || editor?.tracker.isRefitting);

  const submit = async (onward: boolean) => {
    setProgress("sending");
    try {
      await recording.submit();
      if (task && onward) leaveFor(task.nextUrl);
      else setProgress("done");
    } catch (error) {
      setProblem(
        error instanceof TypeError || error instanceof DOMException
          ? "The server cannot be reached, so nothing was submitted."
          : (error as Error).message,
      );
      setProgress("asking");
    }
  };
  const showUnseen = () => {
    const [position] = chapters.flatMap((chapter) =>
      unseenIn(chapter).map(([start]) => chapter.first + start),
    );
    recording.goTo(position ?? 0);
    onClose();
  };
  const markAll = () => recording.markAllLookedAt().catch((error) => setProblem(reasonOf(error)));
  const markJumped = () => {
    for (const chapter of chapters) {
      const { store } = chapter;
      store?.transact("Mark as looked at", () => {
        for (const [start, stop] of jumpedIn(chapter)) setCovered(store, start, stop, true);
      });
    }
  };

  if (progress === "done")
    return (
      <Dialog title="Submitted" onClose={onClose}>
        <p>
          Your work now counts towards this {footage}'s best ground truth. You can still edit it and submit
          again.
        </p>
        <div class="row end">
          <button type="button" onClick={onClose}>
            Stay here
          </button>
          <a class="button primary" href={editor.props.backUrl}>
            {backLabel(editor.props)}
          </a>
        </div>
      </Dialog>
    );
  return (
    <Dialog
      title={isChaptered ? `Submit your work on all ${chapters.length} chapters` : "Submit your work"}
      onClose={onClose}
    >
      <div class="editor-figures">
        <Figure value={tracks.length} name="fish" />
        <Figure value={new Set(tracks.flatMap(({ taxon }) => taxon ?? [])).size} name="species" />
        {linked ? (
          <Figure value={objects} name="objects" />
        ) : (
          <Figure
            value={framesIn(({ coverage, marked }) => subtract(coverage, marked))}
            name="empty pictures"
          />
        )}
        <Figure value={percentOf(recording.coverage, recording.length)} name={done} />
      </div>
      <div class="editor-form">
        <ScopeField editor={editor} />
        {unnamed > 0 && (
          <p>{counted(unnamed, "fish has", "fish have")} no species. Unnamed fish still count.</p>
        )}
        {undecided > 0 && (
          <p>
            {counted(undecided, "proposal is", "proposals are")} undecided, and will be left out. J goes to
            them.
          </p>
        )}
        {doubtful > 0 && (
          <p>
            {counted(doubtful, "propagated frame is", "propagated frames are")} doubtful. Shift+R goes to
            them.
          </p>
        )}
        {leftOut > 0 && (
          <p>
            Your marks on {counted(leftOut, noun)} will be left out:{" "}
            {task ? "they are outside this task." : `you did those ${noun}s as a task. Change them there.`}
          </p>
        )}
        {unseen > 0 && (
          <>
            <p class={task ? "notice warning" : undefined}>
              You have not {done} {counted(unseen, noun)}. Having no mark there will not count as seeing no
              fish{task && ", and they will be handed out again"}.
            </p>
            <div class="row">
              <button type="button" onClick={markAll}>
                {linked ? `I looked at the whole ${task ? "stretch" : footage}` : "They have no fish"}
              </button>
              <button type="button" onClick={showUnseen}>
                Go to them
              </button>
              {jumped > 0 && (
                <button type="button" onClick={markJumped}>
                  Add the {counted(jumped, noun)} with my fish
                </button>
              )}
            </div>
          </>
        )}
        {isOutlining && <p role="status">An outline is still on its way. You can submit once it is here.</p>}
        {problem && (
          <p class="notice error" role="alert">
            {problem}
          </p>
        )}
      </div>
      <div class="row end">
        <button type="button" onClick={onClose}>
          Keep working
        </button>
        <button
          type="button"
          class={task ? undefined : "primary"}
          disabled={busy}
          onClick={() => submit(false)}
        >
          Submit
        </button>
        {task && (
          <button type="button" class="primary" disabled={busy} onClick={() => submit(true)}>
            Submit, next task
          </button>
        )}
      </div>
    </Dialog>
  );
}
