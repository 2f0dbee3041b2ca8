import {
  correctionCommands,
  lookingCommands,
  onFish,
  openDialog,
  type Scene,
} from "../../correcting/commands";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import type { SampleCheck } from "./checking";

/** Y, X, Ctrl+K, R and E do what they do in Review. */
export function checkCommands(check: SampleCheck, scene: Scene): Command[] {
  const move = (id: string, label: string, by: number, keys: string[]): Command => ({
    ...{ id, label, group: "Check", icon: by > 0 ? "nextKey" : "previousKey", keys },
    enabled: () => !!check.neighbour(by),
    run: () => check.visit(check.neighbour(by) ?? check.current),
  });
  const fish = onFish(scene);
  return [
    {
      ...{ id: "confirm", label: "Confirm, with any corrections", group: "Check", icon: "check" },
      ...{ keys: ["Y", "Enter"], enabled: () => check.canAnswer },
      run: () => check.confirm(),
    },
    {
      ...{ id: "send-back", label: "Send back with a note…", group: "Check", icon: "back", keys: [";"] },
      enabled: () => check.canAnswer,
      run: openDialog(scene, "note"),
    },
    move("skip", "Next MaxN frame", 1, ["R", "J"]),
    move("back", "Previous MaxN frame", -1, ["E", "Shift+J"]),
    {
      ...{ id: "undo", label: "Undo a correction or a check", group: "Check", icon: "undo" },
      ...{ keys: ["Ctrl+Z"], enabled: () => check.canUndo },
      run: () => check.undo(),
    },
    ...correctionCommands(scene, "Check", DIGITS),
    {
      ...{ ...fish, id: "same-species", label: "It is the species being checked", icon: "tag", keys: ["T"] },
      enabled: () => fish.enabled() && check.subject?.taxon !== check.current?.taxon,
      run: () => check.correct({ taxon: check.current?.taxon ?? null }),
    },
    {
      ...{ ...fish, id: "species", label: "Another species…", icon: "search", keys: ["Ctrl+K"] },
      run: openDialog(scene, "species"),
    },
    ...lookingCommands(scene, "MaxN frame"),
  ];
}
