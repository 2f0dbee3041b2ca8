import { byMachine, type Step, stateAt } from "../../model";
import type { Command } from "../../ui/commands";
import type { Editor } from "./editor";

/** Go to what a step changed, so that undo never works out of sight. */
function show(editor: Editor, step: Step): void {
  if (editor.review.revisit(step)) return;
  const [marked] = step.changes.flatMap(({ events = [] }) => events);
  const event = marked?.after ?? marked?.before;
  if (event && (editor.frame < event.start || editor.frame >= event.stop)) editor.player.goTo(event.start);
  const changes = step.changes.flatMap(({ tracks = [] }) => tracks);
  const change = changes.find(({ after }) => after) ?? changes[0];
  if (!change) return;
  const { key, before, after } = change;
  if (after) editor.select(key);
  const [old, fresh] = [new Set(before?.keyframes), new Set(after?.keyframes)];
  const changed = [...old, ...fresh].filter((k) => old.has(k) !== fresh.has(k));
  // A correction is what the person did; the refit around it only followed.
  const own = changed.filter((keyframe) => !byMachine(keyframe));
  const frames = (own.length ? own : changed).map(({ frame }) => frame);
  const whole = !before || !after || !frames.length;
  const track = after ?? before;
  const inSight = whole ? track && stateAt(track, editor.frame) : frames.includes(editor.frame);
  if (!inSight) editor.player.goTo(frames[0] ?? track?.keyframes[0]?.frame ?? editor.frame);
}

export function historyCommands(editor: Editor): Command[] {
  const { store, tools } = editor;
  const rewind = (done: string, act: () => Step | null) => () => {
    if (tools.current.busy) return tools.cancel();
    editor.tracker.stop();
    if (editor.mode === "merge") tools.use("select");
    const step = act();
    if (!step) return;
    show(editor, step);
    editor.say(`${done}: ${step.label.toLowerCase()}.`);
  };
  const shared = { group: "Edit", repeats: true };
  return [
    {
      ...shared,
      id: "undo",
      label: "Undo",
      keys: ["Ctrl+Z"],
      icon: "undo",
      enabled: () => store.undoLabel !== null,
      run: rewind("Undone", () => store.undo()),
    },
    {
      ...shared,
      id: "redo",
      label: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      icon: "redo",
      enabled: () => store.redoLabel !== null,
      run: rewind("Redone", () => store.redo()),
    },
  ];
}
