import { csrfToken } from "../../api/client";
import { formatTime } from "../../player/video";
import type { Editor } from "./editor";
import type { Task } from "./props";
import { frameSpan, percentOf } from "./words";

/** What is asked, and how much of it has been looked at. */
export function TaskBrief({ editor, task }: { editor: Editor; task: Task }) {
  const { player, store } = editor;
  const times = [task.start, task.stop - 1].map((frame) => formatTime(player.timeOf(frame)));
  return (
    <>
      <span class="editor-task" title={times.join(" to ")}>
        <b>Task:</b> mark every fish in frames {frameSpan(task.start, task.stop - 1)}
        {task.blind && ", without proposals"}
      </span>
      <span class="badge accent">{percentOf(store.coverage, task.stop - task.start)} looked at</span>
    </>
  );
}

export function SkipTask({ editor, task }: { editor: Editor; task: Task }) {
  const skip = async () => {
    if (!confirm("Skip this task? It goes to someone else. What you drew stays as a draft.")) return;
    await editor.session.sync();
    if (editor.session.status !== "saved" && editor.session.status !== "saving")
      editor.say("Some edits are not saved yet, so the task was not skipped.");
    else leaveFor(task.skipUrl);
  };
  return (
    <button type="button" onClick={skip}>
      Skip
    </button>
  );
}

/** Post to a route that answers with the next page. */
export function leaveFor(action: string): void {
  const form = Object.assign(document.createElement("form"), { method: "post", action });
  const token = { type: "hidden", name: "csrfmiddlewaretoken", value: csrfToken() };
  form.append(Object.assign(document.createElement("input"), token));
  document.body.append(form);
  form.submit();
}
