import { byMachine, covers, nearestSighting, type Store, stateAt, type UndoStep } from "../../model";
import { playerCommands, viewCommands } from "../../player";
import { selectedShape } from "../../tools";
import { type Command, listKeysCommand } from "../../ui/commands";
import { assistCommands } from "./assist/commands";
import { countingCommands } from "./counting";
import type { Editor } from "./editor";
import { EVENT_KEY } from "./events/marker";
import { fishCommands, speciesCommands } from "./fish-commands";
import { ANOTHER_PERIOD_KEY, PERIOD_KEY } from "./periods";
import type { Recording } from "./recording/recording";
import type { DrawingName } from "./toolbox";

/** Every command. Where two share a key, the first that is enabled runs. */
export function editorCommands(editor: Editor, recording: Recording): Command[] {
  const commands = [
    ...playerCommands(editor.player),
    ...recording.commenting.commands,
    ...editor.labelling.commands,
    ...assistCommands(editor),
    ...drawCommands(editor),
    ...countingCommands(editor),
    ...fishCommands(editor),
    ...speciesCommands(editor),
    ...editor.suggestions.commands,
    ...editor.describing.commands,
    ...eventCommands(editor),
    ...periodCommands(editor),
    ...historyCommands(editor, recording),
    ...moveCommands(editor),
    ...viewCommands(editor.viewport),
    ...displayCommands(editor),
  ];
  return editor.player.linked ? commands : commands.filter(({ id }) => !ACROSS_FRAMES.has(id));
}

/** The commands that have no meaning in an image set. */
const ACROSS_FRAMES = new Set([
  ...["propagate", "propagate-back", "stop", "next-doubt", "previous-doubt", "join"],
  ...["follow", "keyframe", "outside", "previous-keyframe", "next-keyframe", "merge", "split"],
  ...["event", "period", "another-period", "trails"],
]);

/** The toolbar, top to bottom, in groups. */
const TOOLBAR = [
  ["select", "dot", "box", "polygon", "freehand"],
  ["outline", "outline-again", "propagate", "propagate-back", "next-doubt"],
  ["merge", "split", "delete"],
  ["event", "trails", "hide"],
];

export const toolbarOf = (commands: readonly Command[]): Command[][] =>
  TOOLBAR.map((ids) => ids.flatMap((id) => commands.find((command) => command.id === id) ?? []));

function drawCommands(editor: Editor): Command[] {
  const { tools } = editor;
  const group = "Draw";
  const enabled = () => editor.editable;
  const midPolygon = () => Boolean(tools.drawing?.busy && tools.drawing.finish);
  const tool = (id: DrawingName, label: string, key: string): Command => ({
    ...{ id, label, group, enabled, icon: id, keys: [key] },
    active: () => tools.name === id,
    run: () => tools.use(id, editor.mode === "follow" ? "follow" : "edit"),
  });
  return [
    {
      ...{ id: "new", label: "New fish, with the last tool used", group, enabled, icon: "plus", keys: ["N"] },
      run: () =>
        midPolygon() ? editor.attempt(() => tools.drawing?.finish?.()) : tools.use(tools.lastDrawing),
    },
    tool("box", "Box", "B"),
    tool("polygon", "Polygon", "P"),
    tool("freehand", "Freehand contour", "L"),
    {
      ...{ id: "select", label: "Select and move", group, icon: "select", keys: ["A"] },
      active: () => tools.name === "select",
      run: () => tools.use("select"),
    },
    {
      ...{ id: "finish", label: "Close the polygon", group, keys: ["Enter"], enabled: midPolygon },
      run: () => editor.attempt(() => tools.drawing?.finish?.()),
    },
    {
      ...{
        id: "back",
        label: "Take back a vertex",
        group,
        keys: ["Backspace", "Ctrl+Z"],
        enabled: midPolygon,
      },
      run: () => editor.attempt(() => tools.drawing?.back?.()),
    },
    {
      ...{
        id: "delete-vertex",
        label: "Delete the vertex under the pointer",
        group,
        keys: ["Del", "Backspace"],
      },
      enabled: () => tools.selecting.hover?.grip.kind === "vertex",
      run: () => editor.attempt(() => tools.selecting.deleteVertex()),
    },
    {
      ...{ id: "escape", label: "Cancel, then deselect", group, keys: ["Esc"] },
      run: () => {
        if (tools.current.busy) tools.cancel();
        else if (tools.isCounting && editor.track) editor.select(null);
        else if (tools.drawing || editor.mode !== "edit") tools.use("select");
        else if (editor.marker.from !== null) editor.marker.close();
        else if (editor.range) editor.set({ range: null });
        else if (editor.review.current) editor.review.pick(null);
        else editor.select(null);
      },
    },
  ];
}

function moveCommands(editor: Editor): Command[] {
  const neighbour = (id: string, label: string, key: string, by: number): Command => ({
    ...{ id, label, group: "Edit", keys: [key], repeats: true },
    enabled: () => editor.mode !== "merge",
    run: () => {
      const { tracks } = editor.describing;
      const from = editor.track ? tracks.indexOf(editor.track) : Math.min(0, -by);
      const track = tracks.at((from + by) % tracks.length);
      if (track) editor.reveal(track);
    },
  });
  return [neighbour("previous-fish", "Previous fish", "↑", -1), neighbour("next-fish", "Next fish", "↓", 1)];
}

function displayCommands(editor: Editor): Command[] {
  const group = "View";
  return [
    {
      ...{ id: "zoom-fish", label: "Zoom to the selected fish", group, keys: ["Z"] },
      run: () => {
        const proposed = editor.review.current?.track;
        const shape = proposed ? nearestSighting(proposed, editor.frame) : selectedShape(editor)?.shape;
        if (shape) editor.viewport.frame(shape.box);
      },
    },
    {
      ...{ id: "trails", label: "Trajectories of all fish", group, icon: "trail", keys: ["T"] },
      active: () => editor.trails,
      run: () => editor.set({ trails: !editor.trails }),
    },
    {
      ...{ id: "hide", label: "Hide the marks", group, icon: "eye", keys: ["H"] },
      active: () => editor.hidden,
      run: () => editor.set({ hidden: !editor.hidden }),
    },
    { ...listKeysCommand(group, () => editor.set({ dialog: "keys" })), icon: "help" },
  ];
}

function eventCommands({ marker, store, tools }: Editor): Command[] {
  const group = "Edit";
  return [
    {
      ...{ id: "event", label: "Start or end an event", group, icon: "clock", keys: [EVENT_KEY] },
      enabled: () => !store.readOnly,
      active: () => marker.from !== null,
      run: () => {
        tools.use("select"); // so that a click picks one of its fish
        marker.toggle();
      },
    },
  ];
}

function periodCommands({ periods, store }: Editor): Command[] {
  const shared = { group: "Edit", enabled: () => !store.readOnly };
  return [
    {
      ...{ ...shared, id: "period", label: "On the seabed: start the period here", keys: [PERIOD_KEY] },
      run: () => periods.startHere(),
    },
    {
      ...{ ...shared, id: "another-period", label: "Start another period here", keys: [ANOTHER_PERIOD_KEY] },
      run: () => periods.startHere(true),
    },
  ];
}

/** Go to what a step changed, so that undo never works out of sight. */
function showStep(editor: Editor, step: UndoStep): void {
  if (editor.review.revisit(step)) return;
  const [marked] = step.changes.flatMap(({ events = [] }) => events);
  const event = marked?.after ?? marked?.before;
  if (event && (editor.frame < event.start || editor.frame >= event.stop)) editor.player.goTo(event.start);
  const changes = step.changes.flatMap(({ tracks = [] }) => tracks);
  const change = changes.find(({ after }) => after) ?? changes[0];
  if (!change) {
    const { add = [], remove = [] } = step.changes[0]?.coverage ?? {};
    const pictures = [...add, ...remove];
    if (!editor.player.linked && pictures[0] && !covers(pictures, editor.frame))
      editor.player.goTo(pictures[0][0]);
    return;
  }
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

function historyCommands(editor: Editor, recording: Recording): Command[] {
  const { tools } = editor;
  const { history } = recording;
  const rewind = (done: string, where: () => Store | null, act: () => UndoStep | null) => () => {
    if (tools.current.busy) return tools.cancel();
    editor.tracker.stop();
    if (editor.mode === "merge") tools.use("select");
    const store = where();
    const there = store && recording.returnTo(store);
    const step = act();
    if (!step) return;
    if (there) showStep(there, step);
    recording.editor.say(`${done}: ${step.label.toLowerCase()}.`);
  };
  const shared = { group: "Edit", repeats: true };
  return [
    {
      ...shared,
      id: "undo",
      label: "Undo",
      keys: ["Ctrl+Z"],
      icon: "undo",
      enabled: () => history.toUndo !== null,
      run: rewind(
        "Undone",
        () => history.toUndo,
        () => history.undo(),
      ),
    },
    {
      ...shared,
      id: "redo",
      label: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      icon: "redo",
      enabled: () => history.toRedo !== null,
      run: rewind(
        "Redone",
        () => history.toRedo,
        () => history.redo(),
      ),
    },
  ];
}
