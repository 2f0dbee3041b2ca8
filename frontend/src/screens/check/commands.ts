import { type Player, playerCommands, viewCommands } from "../../player";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import type { SampleCheck } from "./checking";
import type { FishPointer } from "./picture";

export const GESTURES = [
  ["Click a fish", "Choose it"],
  ["Click elsewhere", "Add a missed fish"],
  ["Drag", "Pan"],
  ["Wheel", "Zoom"],
] as const;

/** Y, X, Ctrl+K, R and E do what they do in Review. */
export function checkCommands(check: SampleCheck, player: Player, pointer: FishPointer): Command[] {
  const canCorrect = () => check.canAnswer && pointer.showsFish;
  const onFish = { group: "The chosen fish, or the one under the pointer", enabled: hasFish };
  function hasFish() {
    return canCorrect() && !!check.subject;
  }
  const openDialog = (dialog: SampleCheck["dialog"]) => () => {
    player.pause();
    check.set({ dialog, chosen: check.subject?.place ?? null, hovered: null });
  };
  const move = (id: string, label: string, by: number, keys: string[]): Command => ({
    ...{ id, label, group: "Check", icon: by > 0 ? "nextKey" : "previousKey", keys },
    enabled: () => !!check.neighbour(by),
    run: () => check.visit(check.neighbour(by) ?? check.current),
  });
  const recount = (id: string, label: string, by: number, key: string): Command => ({
    ...{ ...onFish, id, label, keys: [key], repeats: true },
    run: () => check.correct({ count: Math.max(1, (check.subject?.count ?? 0) + by) }),
  });
  const stages = check.props.stages.map(
    ({ value, label, shortcut }, index): Command => ({
      ...{ ...onFish, id: `stage-${index}`, label },
      keys: [...DIGITS.slice(index, index + 1), ...(shortcut ? [`Shift+${shortcut}`] : [])],
      active: () => check.subject?.stage === value,
      run: () => check.correct({ stage: value }),
    }),
  );
  return [
    {
      ...{ id: "confirm", label: "Confirm, with any corrections", group: "Check", icon: "check" },
      ...{ keys: ["Y", "Enter"], enabled: () => check.canAnswer },
      run: () => check.confirm(),
    },
    {
      ...{ id: "send-back", label: "Send back with a note…", group: "Check", icon: "back", keys: [";"] },
      enabled: () => check.canAnswer,
      run: openDialog("note"),
    },
    {
      ...{ id: "add", label: "Add a missed fish at the pointer", group: "Check", keys: ["M"] },
      enabled: canCorrect,
      run: () => pointer.at && check.addFish(pointer.at),
    },
    move("skip", "Next MaxN frame", 1, ["R", "J"]),
    move("back", "Previous MaxN frame", -1, ["E", "Shift+J"]),
    {
      ...{ id: "undo", label: "Undo a correction or a check", group: "Check", icon: "undo" },
      ...{ keys: ["Ctrl+Z"], enabled: () => check.canUndo },
      run: () => check.undo(),
    },
    {
      ...{ id: "choose", label: "Choose the next or the previous fish", group: "Check", repeats: true },
      ...{ keys: ["A", "Shift+A"], enabled: () => pointer.showsFish },
      run: ({ key }) => check.chooseNext(key === "A" ? 1 : -1),
    },
    {
      ...{ ...onFish, id: "reject", label: "Not a fish", icon: "close", keys: ["X", "Del"] },
      active: () => check.subject?.count === 0,
      run: () => check.toggleRejected(),
    },
    ...stages,
    {
      ...{
        ...onFish,
        id: "same-species",
        label: "It is the species being checked",
        icon: "tag",
        keys: ["T"],
      },
      enabled: () => hasFish() && check.subject?.taxon !== check.current?.taxon,
      run: () => check.correct({ taxon: check.current?.taxon ?? null }),
    },
    {
      ...{ ...onFish, id: "species", label: "Another species…", icon: "search", keys: ["Ctrl+K"] },
      run: openDialog("species"),
    },
    recount("more", "It stands for one fish more", 1, "↑"),
    recount("fewer", "It stands for one fish fewer", -1, "↓"),
    ...playerCommands(player),
    {
      ...{ id: "focus", label: "Back to the MaxN frame", group: "View", icon: "keyframe", keys: ["Z"] },
      run: () => player.goTo(check.current?.frame ?? 0),
    },
    {
      ...{ id: "hide", label: "Hide the marks", group: "View", icon: "eye", keys: ["H"] },
      active: () => check.hidden,
      run: () => check.set({ hidden: !check.hidden }),
    },
    {
      ...{ id: "escape", label: "Choose no fish", group: "View", keys: ["Esc"] },
      run: () => check.set({ chosen: null, hovered: null, hidden: false }),
    },
    ...viewCommands(player.viewport),
    { id: "keys", label: "List the keys", group: "View", icon: "help", keys: ["?"], run: openDialog("keys") },
  ];
}
