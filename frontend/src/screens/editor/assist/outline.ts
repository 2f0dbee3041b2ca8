import { reasonOf } from "../../../api/client";
import type { Shape } from "../../../geometry";
import { drawnKeyframe, keyframeAt, type UndoStep, withKeyframe } from "../../../model";
import { type Outliner, OutlineTool, type Prompt } from "../../../tools";
import { Preference } from "../../../ui/preference";
import type { EditorState } from "../state";
import { requestOutline } from "./server";

/** Joins the outline tool to the server and the ground truth. All the clicks on one fish are one step to undo. */
export class OutlineAssistant implements Outliner {
  readonly tool = new OutlineTool(this);
  private readonly dismissed: Preference<string>;
  private lastNotice = "";
  /** The frame that the tool's prompt is about. */
  private frame: number | null = null;
  private taken: { step: UndoStep; key: string } | null = null;

  constructor(
    private readonly editor: EditorState,
    private readonly refit: (step: UndoStep, key: string, frame: number) => void,
  ) {
    const { player, store, props } = editor;
    this.dismissed = new Preference(`outline notice ${props.userId}`, "");
    player.changed.subscribe(() => {
      if (this.frame !== null && (player.target !== this.frame || player.frame !== this.frame)) this.reset();
    });
    store.subscribe(() => this.taken && !store.stands(this.taken.step) && this.reset());
  }

  /** Why the model is not in use, until the person has read it. */
  get notice(): string {
    return this.lastNotice === this.dismissed.value ? "" : this.lastNotice;
  }

  dismiss(): void {
    this.dismissed.value = this.lastNotice;
    this.editor.changed.emit();
  }

  async ask(prompt: Prompt, signal: AbortSignal): Promise<Shape | null> {
    const { editor } = this;
    this.frame = editor.frame;
    try {
      const { shape, notice } = await requestOutline(editor.props.video.id, editor.frame, prompt, signal);
      this.lastNotice = notice;
      if (!shape) editor.say("No fish was found there. Drag a box round it instead.");
      return shape;
    } catch (error) {
      if (!signal.aborted) editor.say(reasonOf(error));
      return null;
    }
  }

  take(shape: Shape, refined: boolean): void {
    const { editor, taken } = this;
    const { store, frame } = editor;
    editor.attempt(() => {
      if (refined && taken) {
        const track = store.track(taken.key);
        const keyframe = drawnKeyframe(store, frame, shape, track && keyframeAt(track, frame));
        store.amend(taken.step, taken.key, (old) => withKeyframe(old, keyframe));
        this.refit(taken.step, taken.key, frame);
      } else {
        editor.place(shape);
        const [step, key] = [store.lastStep, editor.selected];
        this.taken = step && key !== null ? { step, key } : null;
      }
    });
  }

  settled(): void {
    this.editor.changed.emit();
  }

  private reset(): void {
    this.frame = this.taken = null;
    this.tool.cancel();
  }
}
