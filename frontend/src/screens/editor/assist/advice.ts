import { byMachine, isDoubtful, keyframeAt } from "../../../model";
import { counted } from "../../../ui/words";
import type { Editor } from "../editor";

function outlineAdvice(editor: Editor, name: string): string | null {
  const { tool } = editor.outlining;
  if (tool.waiting) return "Outlining…";
  if (tool.shape)
    return "Click to add a part, [Shift]+click to remove one, or box it. [W] propagates it, [S] starts another fish, [Enter] edits it.";
  return editor.mode === "correct"
    ? `Click ${name} to outline it here, or drag a box round it. [Esc] cancels.`
    : null;
}

/** What to do next when the machine has a part in it, with keys in brackets. `name` is the selected fish's. */
export function assistAdvice(editor: Editor, name: string): string | null {
  const { tracker, review, tools, track } = editor;
  if (tracker.propagating)
    return `Propagating: frame ${tracker.propagating.frame}. [Esc] or [W] stops; [Ctrl+Z] takes it all back.`;
  if (tools.name === "outline") return outlineAdvice(editor, name);
  if (tools.drawing || editor.mode !== "edit") return null;
  if (review.current) {
    const join =
      review.partner === null ? "" : ` [I] adds it to ${editor.nameOf(review.partner).toLowerCase()},`;
    return `A fish? [Y] accepts, [1]–[9] accept and name, [U] fixes,${join} [X] rejects. [Space] plays, [J] skips.`;
  }
  if (!track)
    return review.open.length
      ? `[J] jumps to the next of ${counted(review.open.length, "proposal")}. [S] outlines a fish that was missed; [N] draws one.`
      : null;
  const keyframe = keyframeAt(track, editor.frame);
  if (!keyframe || !byMachine(keyframe) || tools.selecting.hover?.grip.kind === "vertex") return null;
  return isDoubtful(keyframe)
    ? "Doubtful. Correct it by dragging or with [Shift+S], or confirm it with [K]. [O] if it has left. [Shift+R] goes to the next."
    : "The machine's frame. Drag it, or [Shift+S] and click, and the frames around refit. [W] follows on; [O] if it has left.";
}
