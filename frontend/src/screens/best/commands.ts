import { playerCommands, viewCommands } from "../../player";
import { rulingCommands } from "../../rulings/commands";
import type { Command } from "../../ui/commands";
import type { IconName } from "../../ui/icons";
import type { Comparison } from "./comparison";
import { disputeFrom } from "./disputes";

const group = "Compare";

export const GESTURES = [
  ["Click", "Select a fish"],
  ["Drag", "Pan"],
  ["Wheel", "Zoom"],
] as const;

export function comparisonCommands(comparison: Comparison): Command[] {
  const { player, layers, sideBySide } = comparison;
  const dispute = (id: string, label: string, icon: IconName, key: string, direction: 1 | -1): Command => {
    const find = () => disputeFrom(comparison.disputes, player.target, comparison.selected, direction);
    const run = () => {
      const found = find();
      if (!found) return;
      player.goTo(found.frame);
      comparison.select(found.key);
    };
    return { id, label, icon, group, keys: [key], enabled: () => find() !== undefined, run };
  };
  const toggle = (
    id: string,
    label: string,
    key: string,
    get: () => boolean,
    set: (on: boolean) => void,
  ) => ({
    ...{ id, label, group, keys: [key], active: get },
    run: () => comparison.update(() => set(!get())),
  });
  return [
    ...rulingCommands(comparison),
    ...playerCommands(player),
    ...viewCommands(comparison.viewport),
    toggle(
      "side-by-side",
      "Side by side, or overlaid",
      "L",
      () => sideBySide.value,
      (on) => {
        sideBySide.value = on;
      },
    ),
    toggle(
      "best",
      "Show or hide the best ground truth",
      "B",
      () => comparison.bestShown,
      (on) => {
        comparison.bestShown = on;
      },
    ),
    {
      id: "person",
      label: "Show or hide a person",
      group,
      keys: layers.slice(0, 9).map((_, index) => String(index + 1)),
      run({ key }) {
        const layer = layers[Number(key) - 1];
        if (layer) comparison.toggle(layer);
      },
    },
    dispute("previous-dispute", "Previous disagreement", "previousKey", "E", -1),
    dispute("next-dispute", "Next disagreement", "nextKey", "R", 1),
    { id: "deselect", label: "Select nothing", group, keys: ["Esc"], run: () => comparison.select(null) },
  ];
}
