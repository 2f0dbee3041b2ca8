import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { CommandButton } from "../ui/command-button";
import { commandById } from "../ui/commands";
import { Field } from "../ui/field";
import { useUpdates } from "../ui/hooks";
import { playerCommands } from "./commands";
import { type Player, SPEEDS } from "./player";
import { formatTime } from "./video";

/** Play, step, speed, frame number and true time. Children go at the right. */
export function Transport({ player, children }: { player: Player; children?: ComponentChildren }) {
  useUpdates(player.changed);
  const commands = useMemo(() => playerCommands(player), [player]);
  const button = (id: string) => <CommandButton command={commandById(commands, id)} />;
  const play = commandById(commands, "play");
  return (
    <div class="transport">
      <div class="transport-buttons">
        {button("rewind")}
        {button("previous")}
        <CommandButton
          command={{
            ...play,
            label: player.playing ? "Pause" : "Play",
            icon: player.playing ? "pause" : "play",
          }}
        />
        {button("next")}
        {button("forward")}
      </div>
      <span class="transport-frame">
        Frame
        <Field
          label="Frame number"
          value={player.frame}
          onFocus={() => player.pause()}
          onEnter={(frame) => player.goTo(frame)}
        />
        of {player.video.frameCount - 1}
      </span>
      <span class="transport-time" title="Time in the recording">
        {formatTime(player.timeOf(player.frame))}
      </span>
      <select
        aria-label="Speed"
        title="Speed (, and .)"
        value={player.speed}
        onChange={({ currentTarget }) => {
          player.setSpeed(Number(currentTarget.value));
        }}
      >
        {SPEEDS.map((speed) => (
          <option key={speed} value={speed}>
            {speed}×
          </option>
        ))}
      </select>
      <div class="transport-extra">{children}</div>
    </div>
  );
}
