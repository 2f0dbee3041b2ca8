/** Working through still pictures: which are labelled, and which comes next. */
import { covers, type Direction, markNoFish, nextUncovered } from "../../model";
import type { Command } from "../../ui/commands";
import type { EditorState } from "./state";

/** Long enough to have seen a frame. One that flashes past while scrubbing was not looked at. */
export const GLANCE_MS = 300;

/** A sequence's frames are done by being looked at, as a video's are. A set's pictures must be labelled. */
export const doneWord = ({ player }: EditorState): string => (player.linked ? "looked at" : "labelled");

export class PictureLabelling {
  private shownAt = 0;

  constructor(
    private readonly editor: EditorState,
    dropGesture: () => void,
  ) {
    const { player } = editor;
    if (player.linked) return;
    // Nothing of one picture is carried to the next.
    player.shown.subscribe(() => {
      this.shownAt = performance.now();
      dropGesture();
    });
    player.changed.subscribe(() => {
      if (editor.track && editor.track.keyframes[0]?.frame !== player.target) editor.select(null);
    });
  }

  get isLabelled(): boolean {
    return covers(this.editor.store.coverage, this.editor.frame);
  }

  /** Go round the end if need be. */
  goToUnlabelled(direction: Direction): void {
    const { editor } = this;
    const { player, store } = editor;
    const { start, stop } = player.bounds;
    const frame = nextUncovered(store.coverage, [start, stop], player.target, direction);
    if (frame === null) editor.say(`Every picture is ${doneWord(editor)}.`);
    else if (frame === player.target) editor.say("This is the last one left.");
    else player.goTo(frame);
  }

  /** Label the picture as empty and move on. The second press of a double click meets an unseen picture. */
  noFishHere(): void {
    const { editor } = this;
    if (!editor.player.isAtRest || performance.now() - this.shownAt < GLANCE_MS) return;
    editor.attempt(() => {
      markNoFish(editor.store, editor.frame);
      this.goToUnlabelled(1);
    });
  }

  get commands(): Command[] {
    const { editor } = this;
    const { player, session } = editor;
    if (!player.pictures) return [];
    const group = "Pictures";
    const jumps: Command[] = [
      {
        ...{ id: "next-unlabelled", label: "Next unlabelled picture", group, icon: "forward" },
        keys: player.linked ? ["Shift+F"] : ["Space", "Shift+F"],
        run: () => this.goToUnlabelled(1),
      },
      {
        ...{ id: "previous-unlabelled", label: "Previous unlabelled picture", group, keys: ["Shift+D"] },
        run: () => this.goToUnlabelled(-1),
      },
    ];
    const noFish: Command = {
      ...{ id: "no-fish", label: "No fish here, and go on", group, icon: "check", keys: ["O"] },
      enabled: () => editor.editable && !(session.loading && editor.frame >= session.loadedUntil),
      run: () => this.noFishHere(),
    };
    return player.linked ? jumps : [...jumps, noFish];
  }
}
