import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { CommandButton } from "../ui/command-button";
import { commandById } from "../ui/commands";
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
      <FrameField player={player} />
      <span class="transport-time" title="Time in the recording">
        {formatTime(player.timeOf(player.frame))}
      </span>
      <select
        aria-label="Speed"
        title="Speed (, and .)"
        value={player.speed}
        onChange={({ currentTarget }) => {
          player.setSpeed(Number(currentTarget.value));
          currentTarget.blur();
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

function FrameField({ player }: { player: Player }) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <label class="transport-frame">
      Frame
      <input
        aria-label="Frame number"
        inputMode="numeric"
        autocomplete="off"
        value={typed ?? player.frame}
        onFocus={({ currentTarget }) => {
          player.pause();
          currentTarget.select();
        }}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onBlur={() => setTyped(null)}
        onKeyDown={({ key, currentTarget }) => {
          const frame = Number.parseInt(currentTarget.value, 10);
          if (key === "Enter" && !Number.isNaN(frame)) player.goTo(frame);
          if (key === "Enter" || key === "Escape") currentTarget.blur();
        }}
      />
      <span>of {player.last}</span>
    </label>
  );
}
