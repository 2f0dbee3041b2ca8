import type { Command } from "../ui/commands";
import type { IconName } from "../ui/icons";
import { type Player, SPEEDS } from "./player";

export const JUMP_FRAMES = 10;
const group = "Play";

export function playerCommands(player: Player): Command[] {
  const step = (id: string, label: string, icon: IconName, frames: number, keys: string[]): Command => ({
    ...{ id, label, group, icon, keys, repeats: true },
    run: ({ held }) => player.step(frames, held),
  });
  const shiftSpeed = (by: number) => () =>
    player.setSpeed(SPEEDS[SPEEDS.indexOf(player.speed) + by] ?? player.speed);
  return [
    { id: "play", label: "Play or pause", group, keys: ["Space"], run: () => player.toggle() },
    step("previous", "Previous frame", "previous", -1, ["D", "←"]),
    step("next", "Next frame", "next", 1, ["F", "→"]),
    step("rewind", `Back ${JUMP_FRAMES} frames`, "rewind", -JUMP_FRAMES, ["C", "Shift+←"]),
    step("forward", `Forward ${JUMP_FRAMES} frames`, "forward", JUMP_FRAMES, ["V", "Shift+→"]),
    { id: "first", label: "First frame", group, keys: ["Home"], run: () => player.goTo(0) },
    { id: "last", label: "Last frame", group, keys: ["End"], run: () => player.goTo(player.last) },
    { id: "slower", label: "Slower", group, keys: [","], run: shiftSpeed(-1) },
    { id: "faster", label: "Faster", group, keys: ["."], run: shiftSpeed(1) },
  ];
}
