import { centre, isDot } from "../../../geometry";
import { boxPrompt, clickPrompt, type Direction, doubtfulStarts, stateAt } from "../../../model";
import type { Command } from "../../../ui/commands";
import type { Editor } from "../editor";

export function assistCommands(editor: Editor): Command[] {
  return [...outlineCommands(editor), ...propagateCommands(editor), ...proposalCommands(editor)];
}

function outlineCommands(editor: Editor): Command[] {
  const { tools, player } = editor;
  const group = "Outline and propagate";
  return [
    {
      ...{
        id: "outline",
        label: "Outline a fish from a click, or the selected box",
        group,
        icon: "outline",
        keys: ["S"],
      },
      enabled: () => editor.editable,
      active: () => tools.name === "outline",
      run: () => {
        player.pause();
        const { track } = editor;
        const state = track && stateAt(track, editor.frame);
        const converts = editor.mode !== "follow" && tools.name !== "outline" && !tools.isCounting;
        tools.use("outline", editor.mode === "follow" ? "follow" : "edit");
        if (!converts || !track || !state || state.contour) return;
        const prompt = isDot(state) ? clickPrompt(centre(state.box)) : boxPrompt(state.box);
        editor.attempt(() => editor.outlining.redo(track.key, prompt));
      },
    },
    {
      ...{
        id: "outline-again",
        label: "Correct the selected fish with a click",
        group,
        icon: "outlineAgain",
        keys: ["Shift+S"],
      },
      enabled: () => editor.editable && editor.track !== null,
      active: () => editor.mode === "correct",
      run: () => tools.use("outline", "correct"),
    },
    {
      ...{ id: "outline-done", label: "Finish the outline", group, keys: ["Enter"] },
      enabled: () => tools.name === "outline" && !tools.current.busy,
      run: () => tools.use("select"),
    },
  ];
}

function propagateCommands(editor: Editor): Command[] {
  const { tracker, tools, player } = editor;
  const group = "Outline and propagate";
  const propagate = (direction: Direction): Omit<Command, "id" | "label"> => ({
    group,
    enabled: () => editor.editable && (editor.track !== null || tracker.propagating !== null),
    active: () => {
      const leg = tracker.propagating?.leg;
      return leg !== undefined && Math.sign(leg.until - leg.from.frame) === direction;
    },
    run: async () => {
      if (tracker.propagating) return tracker.stop();
      tools.use("select");
      if (editor.outlining.waiting) {
        // It is the outline that is followed. If the person moves on meanwhile, so does the wish.
        const [key, frame] = [editor.selected, player.target];
        await editor.outlining.queue.settled();
        if (editor.selected !== key || player.target !== frame || player.playing) return;
      }
      editor.attempt(() => editor.track && tracker.propagate(editor.track, direction));
    },
  });
  const doubt = (direction: Direction): Omit<Command, "id" | "label"> => ({
    group,
    run: () => {
      // The selected fish comes first, so that one fish is finished before the next is begun.
      const others = editor.store.tracks().filter((track) => track !== editor.track);
      const [own = [], rest = []] = [editor.track ? [editor.track] : [], others].map((tracks) =>
        tracks
          .flatMap((track) => doubtfulStarts(track).map((frame) => ({ track, frame })))
          .sort((a, b) => (a.frame - b.frame) * direction),
      );
      const next =
        [...own, ...rest].find(({ frame }) => (frame - player.target) * direction > 0) ?? own[0] ?? rest[0];
      if (!next) return editor.say("No frame is doubtful.");
      editor.select(next.track.key);
      player.goTo(next.frame);
      const state = stateAt(next.track, next.frame);
      if (state) editor.viewport.keepInView(state.box);
    },
  });
  return [
    { ...propagate(1), id: "propagate", label: "Propagate forward", icon: "onward", keys: ["W"] },
    {
      ...propagate(-1),
      id: "propagate-back",
      label: "Propagate backward",
      icon: "backward",
      keys: ["Shift+W"],
    },
    {
      ...{ id: "stop", label: "Stop propagating", group, keys: ["Esc"] },
      enabled: () => tracker.propagating !== null,
      run: () => tracker.stop(),
    },
    { ...doubt(1), id: "next-doubt", label: "Next doubtful frame", icon: "warning", keys: ["Shift+R"] },
    { ...doubt(-1), id: "previous-doubt", label: "Previous doubtful frame", keys: ["Shift+E"] },
  ];
}

function proposalCommands(editor: Editor): Command[] {
  const { review } = editor;
  const group = "Proposals";
  const jump = (direction: Direction) => ({
    ...{ group, repeats: true, enabled: () => review.open.length > 0 },
    run: () => review.advance(direction),
  });
  const verdict = (edit: () => void) => ({
    ...{ group, enabled: () => review.current !== null },
    run: () => editor.attempt(edit),
  });
  return [
    { ...jump(1), id: "next-proposal", label: "Jump to the next proposed fish", icon: "next", keys: ["J"] },
    {
      ...jump(-1),
      id: "previous-proposal",
      label: "Jump to the previous one",
      icon: "previous",
      keys: ["Shift+J"],
    },
    {
      ...verdict(() => review.accept()),
      id: "accept",
      label: "Accept (a species key also names it)",
      icon: "check",
      keys: ["Y"],
    },
    {
      ...verdict(() => review.fix()),
      id: "fix",
      label: "Fix: accept it and edit it",
      icon: "redraw",
      keys: ["U"],
    },
    {
      ...{
        ...verdict(() => review.join()),
        id: "join",
        label: "Add it to the last fish selected or accepted",
        icon: "merge",
        keys: ["I"],
      },
      enabled: () => review.current !== null && review.partner !== null,
    },
    { ...verdict(() => review.reject()), id: "reject", label: "Reject", icon: "close", keys: ["X"] },
  ];
}
