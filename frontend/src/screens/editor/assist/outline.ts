import { reasonOf } from "../../../api/client";
import { type Box, type ImagePoint, isDot } from "../../../geometry";
import {
  boxPrompt,
  clickPrompt,
  EditError,
  firstMark,
  type OutlinedFish,
  OutlineQueue,
  type OutlineResult,
  type Prompt,
  setKeyframe,
  type UndoStep,
} from "../../../model";
import { type Outliner, OutlineTool } from "../../../tools";
import { Preference } from "../../../ui/preference";
import type { EditorState } from "../state";
import { requestOutline } from "./server";

/** An answer that never comes must not hold up the clicks behind it. */
const PATIENCE_MS = 60_000;

/** Joins the outline tool to the server and the ground truth. A fish and its outline are one step to undo. */
export class OutlineAssistant implements Outliner {
  readonly tool = new OutlineTool(this);
  readonly queue: OutlineQueue;
  private readonly dismissed: Preference<string>;
  private lastNotice = "";
  /** An answer may take its fish away, and the selection with it. */
  private selectedAtAnswer: string | null = null;

  constructor(
    private readonly editor: EditorState,
    private readonly refit: (step: UndoStep, key: string, frame: number) => void,
  ) {
    this.dismissed = new Preference(`outline notice ${editor.props.userId}`, "");
    this.queue = new OutlineQueue(editor.store, {
      ask: async (frame, prompt) => {
        const signal = AbortSignal.timeout(PATIENCE_MS);
        const { shape, notice } = await requestOutline(editor.props.video.id, frame, prompt, signal);
        [this.lastNotice, this.selectedAtAnswer] = [notice, editor.selected];
        return shape;
      },
      report: (fish, result) => this.report(fish, result),
    });
  }

  get waiting(): boolean {
    return this.queue.waiting;
  }

  /** The selected fish, if its outline can be reshaped. */
  get inHand(): OutlinedFish | undefined {
    return this.queue.find(this.editor.selected, this.editor.frame);
  }

  /** Why the model is not in use, until the person has read it. */
  get notice(): string {
    return this.lastNotice === this.dismissed.value ? "" : this.lastNotice;
  }

  dismiss(): void {
    this.dismissed.value = this.lastNotice;
    this.editor.changed.emit();
  }

  click(at: ImagePoint, reach: number): void {
    const { editor } = this;
    const again = editor.mode === "edit" && this.queue.clickedAt(editor.frame, at, reach);
    if (!again) this.start(clickPrompt(at));
    else if (again.shape.contour || this.waiting) editor.select(again.key);
    else this.redo(again.key, clickPrompt(at));
  }

  box(box: Box): void {
    const { editor } = this;
    const again = editor.mode === "edit" && this.queue.retriedBy(editor.frame, box);
    if (again) this.redo(again.key, boxPrompt(box));
    else this.start(boxPrompt(box));
  }

  reshape(at: ImagePoint, adds: boolean): void {
    const { inHand } = this;
    if (inHand) this.queue.reshape(inHand, at, adds);
  }

  /** Outline a fish that is marked already. */
  redo(key: string, prompt: Prompt): void {
    const { editor } = this;
    const { store, frame } = editor;
    setKeyframe(store, key, frame, firstMark(prompt, frame, store.track(key)));
    editor.select(key);
    this.queue.outline(key, frame, prompt);
  }

  private start(prompt: Prompt): void {
    const { editor } = this;
    const { frame, mode } = editor;
    editor.place(firstMark(prompt, frame, mode === "edit" ? null : editor.track));
    // One click corrects one fish. The next click is another fish.
    if (mode === "correct") editor.set({ mode: "edit" });
    const marked = editor.store.lastStep?.changes[0]?.tracks?.[0];
    if (marked) this.queue.outline(marked.key, frame, prompt);
  }

  private report({ key, frame, step, shape }: OutlinedFish, result: OutlineResult): void {
    const { editor } = this;
    const name = editor.nameOf(key);
    const other = "other" in result ? editor.nameOf(result.other).toLowerCase() : "";
    const kept = `${name} keeps its ${shape.contour ? "outline" : isDot(shape) ? "dot" : "box"}.`;
    if (result.kind === "outlined") this.refit(step, key, frame);
    else if (result.kind === "not found")
      editor.say(`No outline was found. ${kept} Try dragging a box round it.`);
    else if (result.kind === "failed")
      editor.say(
        `${result.error instanceof EditError ? result.error.message : reasonOf(result.error)} ${kept}`,
      );
    else if (result.kind === "coincides")
      editor.say(`${name} lies on ${other}. Drag a box round each, or press Del if they are one fish.`);
    else if (result.kind === "marked before") {
      if (this.selectedAtAnswer === key) editor.select(result.other);
      editor.say(`That is ${other}, which is marked already. If it is another fish, press Ctrl+Z.`);
    }
    editor.changed.emit();
  }
}
