import { useMemo, useState } from "preact/hooks";
import { frameTotal, isDoubtful, presence, setCovered, subtract, union } from "../../../model";
import { Dialog } from "../../../ui/dialog";
import type { Editor } from "../editor";
import { ScopeField } from "../panels/coverage";
import { counted, percentOf } from "../words";

function Figure({ value, name }: { value: number | string; name: string }) {
  return (
    <div>
      <b>{value.toLocaleString("en")}</b> {name}
    </div>
  );
}

export function SubmitDialog({ editor, onClose }: { editor: Editor; onClose: () => void }) {
  const { store, session } = editor;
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
  const jumped = subtract(union(present, []), store.coverage);
  const unseen = store.frameCount - frameTotal(store.coverage);

  const submit = async () => {
    setProgress("sending");
    try {
      await session.submit();
      setProgress("done");
    } catch (error) {
      setProblem(
        error instanceof TypeError
          ? "The server cannot be reached, so nothing was submitted."
          : (error as Error).message,
      );
      setProgress("asking");
    }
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
            Back to the video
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
        <Figure value={percentOf(store.coverage, store.frameCount)} name="looked at" />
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
        {unseen > 0 && (
          <>
            <p>
              You have not looked at {counted(unseen, "frame")}. Having no mark there will not count as seeing
              no fish.
            </p>
            <div class="row">
              <button type="button" onClick={() => setCovered(store, 0, store.frameCount, true)}>
                I looked at the whole video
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
          class="primary"
          disabled={progress === "sending" || session.loading || editor.tracker.isRefitting}
          onClick={submit}
        >
          Submit
        </button>
      </div>
    </Dialog>
  );
}
