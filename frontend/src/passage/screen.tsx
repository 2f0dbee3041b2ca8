/** The frame of the two screens that show a line on its footage. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Painter } from "../canvas/painter";
import {
  type Lane,
  type Player,
  playerCommands,
  Stage,
  type StagePointer,
  Timeline,
  Transport,
  ViewControls,
  viewCommands,
} from "../player";
import { type Command, CommandButton, KeysDialog, listKeysCommand, useKeys } from "../ui/commands";
import { Icon } from "../ui/icons";

interface Props {
  player: Player;
  backUrl: string;
  commands: Command[];
  gestures: readonly (readonly [string, string])[];
  draw: (painter: Painter) => void;
  pointer?: StagePointer;
  lanes?: Lane[];
  /** At the end of the header. */
  actions: ComponentChildren;
  fault: string;
  /** The sidebar. */
  children: ComponentChildren;
}

export function LineScreen({ player, backUrl, gestures, draw, pointer, lanes = [], ...props }: Props) {
  const [helping, setHelping] = useState(false);
  const help = listKeysCommand("Help", () => setHelping(true));
  const commands = [...props.commands, ...playerCommands(player), ...viewCommands(player.viewport), help];
  useKeys(commands);
  return (
    <div class="best passage" data-lanes={lanes.length}>
      <header class="best-header">
        <a class="tool" href={backUrl} title="Back" aria-label="Back">
          <Icon name="back" />
        </a>
        <h1 class="grow truncate">{player.video.name}</h1>
        <CommandButton command={help}>Keys</CommandButton>
        {props.actions}
      </header>
      <div class="best-panes">
        <Stage player={player} cursor={pointer && "crosshair"} draw={draw} pointer={pointer} />
      </div>
      <aside class="best-sidebar">{props.children}</aside>
      <footer>
        {props.fault && (
          <p class="notice error" role="alert">
            {props.fault}
          </p>
        )}
        <Transport player={player}>
          <ViewControls viewport={player.viewport} />
        </Transport>
        <Timeline player={player} lanes={lanes} />
      </footer>
      {helping && <KeysDialog commands={commands} gestures={gestures} onClose={() => setHelping(false)} />}
    </div>
  );
}
