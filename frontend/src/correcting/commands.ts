import { type Player, playerCommands, viewCommands } from "../player";
import { type Command, listKeysCommand } from "../ui/commands";
import type { FrameCorrections } from "./corrections";
import type { FishPointer } from "./picture";

export const GESTURES = [
  ["Click a fish", "Choose it"],
  ["Right-click a fish", "Not a fish"],
  ["Click elsewhere", "Add a missed fish"],
  ["Drag", "Pan"],
  ["Wheel", "Zoom"],
] as const;

export interface Scene {
  work: FrameCorrections;
  player: Player;
  pointer: FishPointer;
}

export const openDialog =
  ({ work, player }: Scene, dialog: FrameCorrections["dialog"]) =>
  (): void => {
    player.pause();
    work.set({ dialog, chosen: work.subject?.place ?? null, hovered: null });
  };

/** What every command on one fish has. */
export const onFish = ({ work, pointer }: Scene) => ({
  group: "The chosen fish, or the one under the pointer",
  enabled: () => work.canAnswer && pointer.showsFish && !!work.subject,
});

/** Life stages take `stageKeys` in order, beside the editor's keys for them. */
export function correctionCommands(
  scene: Scene,
  group: string,
  stageKeys: readonly string[] = [],
): Command[] {
  const { work, pointer } = scene;
  const recount = (id: string, label: string, by: number, key: string): Command => ({
    ...{ ...onFish(scene), id, label, keys: [key], repeats: true },
    run: () => work.correct({ count: Math.max(1, (work.subject?.count ?? 0) + by) }),
  });
  const stages = work.props.stages.map(
    ({ value, label, shortcut }, index): Command => ({
      ...{ ...onFish(scene), id: `stage-${index}`, label },
      keys: [...stageKeys.slice(index, index + 1), ...(shortcut ? [`Shift+${shortcut}`] : [])],
      active: () => work.subject?.stage === value,
      run: () => work.correct({ stage: value }),
    }),
  );
  return [
    {
      ...{ id: "add", label: "Add a missed fish at the pointer", group, keys: ["M"] },
      enabled: () => work.canAnswer && pointer.showsFish,
      run: () => pointer.at && work.addFish(pointer.at),
    },
    {
      ...{ id: "choose", label: "Choose the next or the previous fish", group, repeats: true },
      ...{ keys: ["A", "Shift+A"], enabled: () => pointer.showsFish },
      run: ({ key }) => work.chooseNext(key === "A" ? 1 : -1),
    },
    {
      ...{ ...onFish(scene), id: "reject", label: "Not a fish", icon: "close", keys: ["X", "Del"] },
      active: () => work.subject?.count === 0,
      run: () => work.toggleRejected(),
    },
    ...stages,
    recount("more", "It stands for one fish more", 1, "↑"),
    recount("fewer", "It stands for one fish fewer", -1, "↓"),
  ];
}

export function lookingCommands(scene: Scene, frameName: string): Command[] {
  const { work, player } = scene;
  return [
    ...playerCommands(player),
    {
      ...{ id: "focus", label: `Back to the ${frameName}`, group: "View", icon: "keyframe", keys: ["Z"] },
      run: () => player.goTo(work.current?.frame ?? 0),
    },
    {
      ...{ id: "hide", label: "Hide the marks", group: "View", icon: "eye", keys: ["H"] },
      active: () => work.hidden,
      run: () => work.set({ hidden: !work.hidden }),
    },
    {
      ...{ id: "escape", label: "Choose no fish", group: "View", keys: ["Esc"] },
      run: () => work.set({ chosen: null, hovered: null, hidden: false }),
    },
    ...viewCommands(player.viewport),
    { ...listKeysCommand("View", openDialog(scene, "keys")), icon: "help" },
  ];
}
