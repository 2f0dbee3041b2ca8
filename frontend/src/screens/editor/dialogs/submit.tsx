import { useMemo, useState } from "preact/hooks";
import { frameTotal, intersect, isDoubtful, presence, setCovered, subtract, union } from "../../../model";
import { Dialog } from "../../../ui/dialog";
import { counted } from "../../../ui/words";
import type { Editor } from "../editor";
import { ScopeField } from "../panels/coverage";
import { leaveFor } from "../task";
import { percentOf } from "../words";

function Figure({ value, name }: { value: number | string; name: string }) {
  return (
    <div>
      <b>{value.toLocaleString("en")}</b> {name}
    </div>
  );
}

export function SubmitDialog({ editor, onClose }: { editor: Editor; onClose: () => void }) {
  const { store, session } = editor;
  const { task, ceded } = editor.props;
  const { start, stop } = editor.player.bounds;
  const [progress, setProgress] = useState<"asking" | "sending" | "done">("asking");
  const [problem, setProblem] = useState("");
  const tracks = store.tracks();
  const present = useMemo(() => tracks.flatMap(presence), [tracks]);
  const unnamed = tracks.filter(({ taxon }) => taxon === null).length;
  const doubtful = useMemo(
    () => tracks.flatMap(({ keyframes }) => keyframes.filter(isDoubtful)).length,
    [tracks],
  );
  const undecided = editor.review.open.length;
  const jumped = subtract(subtract(union(present, []), store.coverage), ceded);
  const unseen = subtract([[start, stop]], union(store.coverage, ceded));
  const leftOut = frameTotal(intersect(union(present, []), ceded));
  const busy = progress === "sending" || session.loading || editor.tracker.isRefitting;

  const submit = async (onward: boolean) => {
    setProgress("sending");
    try {
      await session.submit();
      if (task && onward) leaveFor(task.nextUrl);
      else setProgress("done");
    } catch (error) {
      setProblem(
        error instanceof TypeError
          ? "The server cannot be reached, so nothing was submitted."
          : (error as Error).message,
      );
      setProgress("asking");
    }
  };
  const showUnseen = () => {
    editor.player.goTo(unseen[0]?.[0] ?? start);
    onClose();
  };
  const markJumped = () =>
    store.transact("Mark as looked at", () => {
      for (const [start, stop] of jumped) setCovered(store, start, stop, true);
    });

  if (progress === "done")
    return (
      <Dialog title="Submitted" onClose={onClose}>
        <p>
          Your work now counts towards this video's best ground truth. You can still edit it and submit again.
        </p>
        <div class="row end">
          <button type="button" onClick={onClose}>
            Stay here
          </button>
          <a class="button primary" href={editor.props.backUrl}>
            {task ? "Back to your tasks" : "Back to the video"}
          </a>
        </div>
      </Dialog>
    );
  return (
    <Dialog title="Submit your work" onClose={onClose}>
      <div class="editor-figures">
        <Figure value={tracks.length} name="fish" />
        <Figure value={new Set(tracks.flatMap(({ taxon }) => taxon ?? [])).size} name="species" />
        <Figure value={frameTotal(present)} name="objects" />
        <Figure value={percentOf(store.coverage, stop - start)} name="looked at" />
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
            Your marks on {counted(leftOut, "frame")} will be left out:{" "}
            {task ? "they are outside this task." : "you did those frames as a task. Change them there."}
          </p>
        )}
        {unseen[0] && (
          <>
            <p class={task ? "notice warning" : undefined}>
              You have not looked at {counted(frameTotal(unseen), "frame")}. Having no mark there will not
              count as seeing no fish{task && ", and they will be handed out again"}.
            </p>
            <div class="row">
              <button type="button" onClick={() => setCovered(store, start, stop, true)}>
                I looked at the whole {task ? "stretch" : "video"}
              </button>
              <button type="button" onClick={showUnseen}>
                Go to them
              </button>
              {jumped.length > 0 && (
                <button type="button" onClick={markJumped}>
                  Add the {counted(frameTotal(jumped), "frame")} with my fish
                </button>
              )}
            </div>
          </>
        )}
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
