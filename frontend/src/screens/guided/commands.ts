import { correctionCommands, lookingCommands, openDialog, type Scene } from "../../correcting/commands";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import type { GuidedCount } from "./counting";

const GROUP = "Count";
const NAMING = "Name the chosen fish, or with none chosen all unnamed fish";

/** The keys are the checking screen's, but that digits name species, as in the editor. */
export function guidedCommands(count: GuidedCount, scene: Scene): Command[] {
  const { player, pointer } = scene;
  const isShown = () => count.canAnswer && pointer.showsFish;
  const move = (id: string, label: string, by: number, key: string): Command => ({
    ...{ id, label, group: GROUP, icon: by > 0 ? "nextKey" : "previousKey", keys: [key] },
    enabled: () => !count.isBusy && !!count.neighbour(by),
    run: () => count.visit(count.neighbour(by) ?? count.current),
  });
  const names = count.species.quick.flatMap((taxon, slot): Command[] =>
    taxon
      ? [
          {
            ...{
              id: `name-${taxon.id}`,
              label: taxon.name,
              group: NAMING,
              keys: DIGITS.slice(slot, slot + 1),
            },
            enabled: isShown,
            run: () => count.name(taxon.id),
          },
        ]
      : [],
  );
  return [
    {
      ...{ id: "confirm", label: "Every fish is dotted", group: GROUP, icon: "check" },
      ...{ keys: ["Y", "Enter"], enabled: isShown },
      run: () => count.confirm(),
    },
    {
      ...{ id: "stop", label: "Stop, and finish the sample", group: GROUP, icon: "pause", keys: ["Q"] },
      enabled: () => count.canStop,
      run: () => count.stop(),
    },
    {
      ...{ id: "pass", label: "This frame cannot be counted", group: GROUP, icon: "close", keys: ["N"] },
      enabled: () => isShown() && !!count.current && !count.isAnswered(count.current),
      run: () => count.skip(),
    },
    {
      ...{
        id: "count-here",
        label: "Count the frame on show instead",
        group: GROUP,
        icon: "dot",
        keys: ["T"],
      },
      enabled: () => count.canAnswer && player.frame !== count.current?.frame,
      run() {
        player.pause();
        void count.countAt({ video: player.video.id, frame: player.frame });
      },
    },
    move("skip", "Next frame", 1, "R"),
    move("back", "Previous frame", -1, "E"),
    {
      ...{ id: "undo", label: "Undo a correction or a count", group: GROUP, icon: "undo" },
      ...{ keys: ["Ctrl+Z"], enabled: () => count.canUndo },
      run: () => count.undo(),
    },
    ...correctionCommands(scene, GROUP),
    ...names,
    {
      ...{ id: "species", label: "Another species…", group: NAMING, icon: "search", keys: ["Ctrl+K"] },
      enabled: isShown,
      run: openDialog(scene, "species"),
    },
    ...lookingCommands(scene, "frame to count"),
  ];
}
