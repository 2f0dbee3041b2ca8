/** Tells the person what to do next. */
import { byMachine, isDoubtful, keyframeAt } from "../../model";
import { selectedShape } from "../../tools";
import { counted } from "../../ui/words";
import { countingAdvice, DOT_KEY, WayOfCounting } from "./counting";
import type { Editor } from "./editor";
import { EVENT_KEY } from "./events/marker";

function outlineAdvice(editor: Editor, name: string): string | null {
  const { waiting, inHand } = editor.outlining;
  if (editor.mode === "correct")
    return `Click ${name} to outline it here, or drag a box round it. [Esc] cancels.`;
  if (waiting) return "Outlining… You need not wait.";
  if (!inHand) return null;
  const onward = editor.player.linked ? "[W] propagates it" : "[1]–[9] name it";
  const next = editor.mode === "edit" ? "Click the next fish. " : "";
  return `${next}[Shift]+click adds or removes a part of ${name}; a box starts it over. ${onward}, [Enter] edits it.`;
}

/** What to do next when the machine has a part in it, with keys in brackets. `name` is the selected fish's. */
export function assistAdvice(editor: Editor, name: string): string | null {
  const { tracker, review, tools, track } = editor;
  const { linked } = editor.player;
  if (tracker.propagating)
    return `Propagating: frame ${tracker.propagating.frame}. [Esc] or [W] stops; [Ctrl+Z] takes it all back.`;
  if (tools.name === "outline") return outlineAdvice(editor, name);
  if (tools.drawing || editor.mode !== "edit") return null;
  if (review.current) {
    const [drawn] = review.fishUnder(review.current);
    if (drawn)
      return `This looks like ${editor.nameOf(drawn.key).toLowerCase()}. [Y] adds these frames to it, [U] also selects it, [X] rejects them. [J] skips.`;
    const join =
      review.partner === null || !linked
        ? ""
        : ` [I] adds it to ${editor.nameOf(review.partner).toLowerCase()},`;
    return `A fish? [Y] accepts, [1]–[9] accept and name, [U] fixes,${join} [X] rejects. ${linked ? "[Space] plays, " : ""}[J] skips.`;
  }
  if (!track)
    return review.open.length
      ? `[J] jumps to the next of ${counted(review.open.length, "proposal")}. [S] outlines a fish that was missed; [N] draws one.`
      : null;
  const keyframe = keyframeAt(track, editor.frame);
  if (!linked || !keyframe || !byMachine(keyframe) || tools.selecting.hover?.grip.kind === "vertex")
    return null;
  return isDoubtful(keyframe)
    ? "Doubtful. Correct it by dragging or with [Shift+S], or confirm it with [K]. [O] if it has left. [Shift+R] goes to the next."
    : "The machine's frame. Drag it, or [Shift+S] and click, and the frames around refit. [W] follows on; [O] if it has left.";
}

const STRIDES = [0, 1, 2, 5, 10, 25];

const HOW = {
  dot: "Click it.",
  box: "Drag a box round it, or click two corners.",
  polygon: "Click round it; [Enter] or the first vertex closes it.",
  freehand: "Drag round it and let go.",
  outline: "Click it, or drag a box round it.",
};

function pictureAdvice({ labelling, store, frame }: Editor): string {
  const marking = "[S] outlines a fish from a click; [N] draws one.";
  if (!labelling.isLabelled) return `Not labelled yet. ${marking} [O] if there is none.`;
  const state = store.objectsAt(frame).length ? "Labelled" : "Labelled as having no fish";
  return `${state}. ${marking} [Space] goes to the next unlabelled picture.`;
}

/** What to do next, with keys in brackets. */
function advice(editor: Editor): string {
  const { tools, selected, mode, session } = editor;
  const { linked } = editor.player;
  const own = selectedShape(editor);
  const name = selected === null ? "" : editor.nameOf(selected).toLowerCase();
  if (editor.hidden) return "The marks are hidden. [H] shows them again.";
  if (editor.frame >= session.loadedUntil && session.loading)
    return "The fish on this frame are still loading…";
  if (!editor.editable)
    return `Read only. ${linked ? "[Space] plays; click a fish to see its trajectory." : "[F] and [D] go through the pictures."} [;] pins a comment.`;
  if (mode === "merge")
    return `Click the fish to merge with ${name}: on any frame, in the list or on the timeline. [Esc] cancels.`;
  if (editor.marker.from !== null && tools.name === "select")
    return `Event from frame ${editor.marker.from}. Click its fish, if any, go to its last frame and press [${EVENT_KEY}]. [Esc] cancels.`;
  const assisted = countingAdvice(editor) ?? assistAdvice(editor, name);
  if (assisted) return assisted;
  if (tools.name !== "select") {
    if (mode === "follow") return `Following ${name}. ${HOW[tools.name]} [O] if it has left, [Esc] to stop.`;
    if (!own || tools.current.busy) return `New fish. ${HOW[tools.name]} [Esc] cancels.`;
    const onward = linked ? ", [W] follows it, [G] redraws it further on" : "";
    return `[1]–[9] name ${name}${onward}, [A] edits it. Or draw the next fish.`;
  }
  if (!own && !linked) return pictureAdvice(editor);
  if (!own)
    return `[${DOT_KEY}] counts by dots. [S] outlines a new fish from a click; [N] draws one. Click a fish to edit it.`;
  if (own.ghost)
    return `Drag the dotted ghost onto ${name} to follow it here, or press [G] and draw it again.`;
  if (own.shape.contour && tools.selecting.hover?.key === selected)
    return "Drag a vertex to move it, or an edge to add one. [Alt]+click deletes one. [Shift]+drag moves the fish.";
  if (!linked)
    return `[1]–[9] name ${name}. [N] draws another fish. [Space] goes to the next unlabelled picture.`;
  return `[W] follows ${name} forward by itself, [Shift+W] backward. Or jump ahead with [V] and drag it, or [G] to redraw it.`;
}

function WithKeys({ text }: { text: string }) {
  return <>{text.split(/[[\]]/).map((part, i) => (i % 2 ? <kbd key={part}>{part}</kbd> : part))}</>;
}

/** One line above the picture that always says what can be done next. */
export function Hint({ editor }: { editor: Editor }) {
  return (
    <div
      class="editor-hint"
      data-mode={editor.mode}
      data-propagating={String(Boolean(editor.tracker.propagating))}
      data-refitting={String(editor.tracker.isRefitting)}
    >
      <p>
        <WithKeys text={advice(editor)} />
      </p>
      {editor.tracker.isRefitting && <span class="badge accent">Refitting…</span>}
      {editor.tools.isCounting && editor.player.linked && <WayOfCounting editor={editor} />}
      {editor.mode === "follow" && (
        <label>
          Then jump
          <select
            value={editor.stride.value}
            onChange={({ currentTarget }) => {
              editor.stride.value = Number(currentTarget.value);
            }}
          >
            {STRIDES.map((frames) => (
              <option key={frames} value={frames}>
                {counted(frames, "frame")}
              </option>
            ))}
          </select>
        </label>
      )}
    </div>
  );
}

const FIRST_STEPS = [
  "[Space] plays. Stop at a fish, press [S] and click it, or [N] and drag a box round it.",
  "Name it with [1] to [9], or search with [Ctrl+K].",
  "Press [W] and the machine follows it. Correct any frame, and those around it refit.",
  `To count instead, press [${DOT_KEY}], choose a species and click each fish.`,
  "Everything saves by itself; submit when you are done.",
];
const FIRST_STEPS_IN_A_SET = [
  "Press [S] and click each fish, or [N] and drag a box round it.",
  "Name it with [1] to [9], or search with [Ctrl+K].",
  "[Space] goes to the next unlabelled picture. [O] says that this one has no fish.",
  "Everything saves by itself; submit when you are done.",
];
const PROPOSALS_STEP = "To go faster, [J] goes through the detector's proposals.";

/** Shown until it is dismissed, and out of the way whenever the person is at work. */
export function Welcome({ editor }: { editor: Editor }) {
  if (
    editor.welcomed.value ||
    !editor.editable ||
    editor.tools.drawing ||
    editor.track ||
    editor.review.current
  )
    return null;
  const first = editor.player.linked ? FIRST_STEPS : FIRST_STEPS_IN_A_SET;
  const steps = editor.props.task?.blind ? first : [...first, PROPOSALS_STEP];
  const dismiss = () => {
    editor.welcomed.value = true;
    editor.changed.emit();
  };
  return (
    <section class="editor-welcome" aria-label="First steps">
      <h2>Your first fish</h2>
      <ol>
        {steps.map((step) => (
          <li key={step}>
            <WithKeys text={step} />
          </li>
        ))}
      </ol>
      <button type="button" class="primary" onClick={dismiss}>
        Got it
      </button>
    </section>
  );
}
