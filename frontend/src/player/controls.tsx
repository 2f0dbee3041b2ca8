/** The buttons and keys that play, step, zoom and light the picture. */

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { type Command, CommandButton, commandById } from "../ui/commands";
import { Field } from "../ui/field";
import { useUpdates } from "../ui/hooks";
import { Icon, type IconName } from "../ui/icons";
import { capitalised } from "../ui/words";
import type { ListedPicture } from "./picture-list";
import { type Player, SPEEDS } from "./player";
import { formatTime, frameNoun } from "./video";
import type { Viewport } from "./viewport";

export const JUMP_FRAMES = 10;

export function playerCommands(player: Player): Command[] {
  const group = player.linked ? "Play" : "Pictures";
  const step = (id: string, label: string, icon: IconName, frames: number, keys: string[]): Command => ({
    ...{ id, label, group, icon, keys, repeats: true },
    run: ({ held }) => player.step(frames, held),
  });
  const skip = (id: string, label: string, seconds: number, key: string): Command => ({
    ...{ id, label, group, keys: [key], repeats: true },
    run: ({ held }) => player.stepSeconds(seconds, held),
  });
  const shiftSpeed = (by: number) => () =>
    player.setSpeed(SPEEDS[SPEEDS.indexOf(player.speed) + by] ?? player.speed);
  const noun = frameNoun(player.video);
  const moves: Command[] = [
    step("previous", `Previous ${noun}`, "previous", -1, ["D", "←"]),
    step("next", `Next ${noun}`, "next", 1, ["F", "→"]),
    step("rewind", `Back ${JUMP_FRAMES} ${noun}s`, "rewind", -JUMP_FRAMES, ["C", "Shift+←"]),
    step("forward", `Forward ${JUMP_FRAMES} ${noun}s`, "forward", JUMP_FRAMES, ["V", "Shift+→"]),
    { id: "first", label: `First ${noun}`, group, keys: ["Home"], run: () => player.axis.goTo(0) },
    {
      id: "last",
      label: `Last ${noun}`,
      group,
      keys: ["End"],
      run: () => player.axis.goTo(player.axis.frameCount),
    },
  ];
  if (!player.linked) return moves;
  return [
    { id: "play", label: "Play or pause", group, keys: ["Space"], run: () => player.toggle() },
    ...moves,
    skip("second-back", "Back a second", -1, "Shift+C"),
    skip("second-on", "Forward a second", 1, "Shift+V"),
    skip("ten-seconds-back", "Back 10 seconds", -10, "PageUp"),
    skip("ten-seconds-on", "Forward 10 seconds", 10, "PageDown"),
    skip("minute-back", "Back a minute", -60, "Shift+PageUp"),
    skip("minute-on", "Forward a minute", 60, "Shift+PageDown"),
    { id: "slower", label: "Slower", group, keys: [","], run: shiftSpeed(-1) },
    { id: "faster", label: "Faster", group, keys: ["."], run: shiftSpeed(1) },
  ];
}

function TimeAndSpeed({ player }: { player: Player }) {
  return (
    <>
      <span class="transport-time" title="Time in the recording">
        {formatTime(player.axis.timeOf(player.axis.frame))}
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
    </>
  );
}

function PictureName({ picture }: { picture: ListedPicture | undefined }) {
  return (
    <span class="transport-picture">
      <span class="truncate" title={picture?.name}>
        {picture?.name}
      </span>
      {picture?.split && (
        <span class="badge" title="Its part of the data set's split">
          {picture.split}
        </span>
      )}
    </span>
  );
}

/** Play, step, speed, frame number, true time and a still picture's name. Children go at the right. */
export function Transport({ player, children }: { player: Player; children?: ComponentChildren }) {
  useUpdates(player.changed);
  const commands = useMemo(() => playerCommands(player), [player]);
  const button = (id: string) => <CommandButton command={commandById(commands, id)} />;
  const secondButton = (id: string, caption: string) =>
    player.linked && <CommandButton command={commandById(commands, id)}>{caption}</CommandButton>;
  const noun = capitalised(frameNoun(player.video));
  return (
    <div class="transport">
      <div class="transport-buttons">
        {secondButton("second-back", "−1 s")}
        {button("rewind")}
        {button("previous")}
        {player.linked && (
          <CommandButton
            command={{
              ...commandById(commands, "play"),
              label: player.playing ? "Pause" : "Play",
              icon: player.playing ? "pause" : "play",
            }}
          />
        )}
        {button("next")}
        {button("forward")}
        {secondButton("second-on", "+1 s")}
      </div>
      <span class="transport-frame">
        {noun}
        <Field
          label={`${noun} number`}
          value={player.frame}
          onFocus={() => player.pause()}
          onEnter={(frame) => player.goTo(frame)}
        />
        {player.pictures ? `(0–${player.video.frameCount - 1})` : `of ${player.video.frameCount - 1}`}
      </span>
      {player.linked && <TimeAndSpeed player={player} />}
      {player.pictures && <PictureName picture={player.pictures.at(player.frame)} />}
      <div class="transport-extra">{children}</div>
    </div>
  );
}

const ZOOM_STEP = 1.4;

export function viewCommands(viewport: Viewport): Command[] {
  const shared = { group: "View", repeats: true };
  const zoom = (factor: number) => () => viewport.zoomBy(factor);
  return [
    { ...shared, id: "zoom-in", label: "Zoom in", icon: "plus", keys: ["+", "="], run: zoom(ZOOM_STEP) },
    { ...shared, id: "zoom-out", label: "Zoom out", icon: "minus", keys: ["-"], run: zoom(1 / ZOOM_STEP) },
    { ...shared, id: "fit", label: "Fit the picture", icon: "fit", keys: ["0"], run: () => viewport.fit() },
  ];
}

/** Zoom, fit, brightness and contrast. */
export function ViewControls({ viewport }: { viewport: Viewport }) {
  useUpdates(viewport.changed);
  const commands = viewCommands(viewport);
  const slider = (name: "brightness" | "contrast", label: string) => (
    <label>
      {label}
      <input
        type="range"
        min={0.4}
        max={3}
        step={0.05}
        value={viewport[name]}
        onInput={({ currentTarget }) => viewport.light({ [name]: currentTarget.valueAsNumber })}
      />
    </label>
  );
  return (
    <div class="view-controls">
      <CommandButton command={commandById(commands, "zoom-out")} />
      <span class="view-zoom">{Math.round(viewport.zoom * 100)}%</span>
      <CommandButton command={commandById(commands, "zoom-in")} />
      <CommandButton command={commandById(commands, "fit")} />
      <details class="view-light">
        <summary class="tool" title="Brightness and contrast" aria-label="Brightness and contrast">
          <Icon name="sun" />
        </summary>
        <div>
          {slider("brightness", "Brightness")}
          {slider("contrast", "Contrast")}
          <button type="button" class="tool" onClick={() => viewport.light({ brightness: 1, contrast: 1 })}>
            Reset
          </button>
        </div>
      </details>
    </div>
  );
}
