import { csrfToken, leaveFor } from "../../api/client";
import { formatTime, frameNoun } from "../../player/video";
import type { SaveStatus } from "../../sync";
import { CommandButton, commandById } from "../../ui/commands";
import { Icon, type IconName } from "../../ui/icons";
import { SendBack } from "./comments/parts";
import type { Editor } from "./editor";
import { doneWord } from "./labelling";
import type { RecordingProps } from "./recording/recording";
import type { Task } from "./state";
import { backLabel, frameSpan, percentOf } from "./words";

/** What is asked, and how much of it has been looked at. */
export function TaskBrief({ editor, task }: { editor: Editor; task: Task }) {
  const { player, store } = editor;
  const times = (player.linked ? [task.start, task.stop - 1] : []).map((frame) =>
    formatTime(player.timeOf(frame)),
  );
  return (
    <>
      <span class="editor-task" title={times.join(" to ")}>
        <b>Task:</b> mark every fish in {frameNoun(player.video)}s {frameSpan(task.start, task.stop - 1)}
        {task.blind && ", without proposals"}
      </span>
      <span class="badge accent">
        {percentOf(store.coverage, task.stop - task.start)} {doneWord(editor)}
      </span>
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

const STATUS: Record<SaveStatus, [IconName, string]> = {
  saved: ["check", "Saved"],
  saving: ["clock", "Saving…"],
  offline: ["warning", "Offline"],
  "signed-out": ["warning", "Signed out"],
  failed: ["warning", "Not saved"],
};

const STATES = { draft: "Draft", submitted: "Submitted", changed: "Changed since submitted" };

export function Header({ editor, commands, recording }: RecordingProps) {
  const { session, props, editable } = editor;
  const { status, chapters, current } = recording;
  const [icon, statusName] = STATUS[status];
  const { task } = props;
  const back = backLabel(props);
  const button = (id: string) => <CommandButton command={commandById(commands, id)} />;
  return (
    <header class="editor-header">
      <a class="tool" href={props.backUrl} title={back} aria-label={back}>
        <Icon name="back" />
      </a>
      <h1 title={props.title}>{props.title}</h1>
      {recording.isChaptered && (
        <span class="badge editor-chapter">
          Chapter {chapters.indexOf(current) + 1} of {chapters.length}
        </span>
      )}
      {!props.periods.counted && <span class="badge warn">Camera not counted</span>}
      <span class="badge">{STATES[recording.state]}</span>
      {task && <TaskBrief editor={editor} task={task} />}
      {!editable && <span class="badge accent">{props.label} · read only</span>}
      <SendBack recording={recording} />
      <span class="grow" />
      {editable && (
        <>
          <span class="editor-save" data-status={status}>
            <Icon name={icon} />
            {statusName}
          </span>
          {button("undo")}
          {button("redo")}
        </>
      )}
      <CommandButton command={commandById(commands, "keys")}>Keys</CommandButton>
      {task && session.state === "draft" && <SkipTask editor={editor} task={task} />}
      {editable && (
        <button type="button" class="primary" onClick={() => editor.set({ dialog: "submit" })}>
          Submit…
        </button>
      )}
      {!editable && (
        <form method="post" action="fork/">
          <input type="hidden" name="csrfmiddlewaretoken" value={csrfToken()} />
          <button type="submit" class="primary">
            Fork to edit a copy
          </button>
        </form>
      )}
    </header>
  );
}
