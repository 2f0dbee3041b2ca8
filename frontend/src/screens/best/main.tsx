import { useMemo } from "preact/hooks";
import { Timeline, Transport, usePlayer, ViewControls } from "../../player";
import { rulingsLane } from "../../rulings/lane";
import { RulingDialogs } from "../../rulings/parts";
import { CommandButton } from "../../ui/command-button";
import { commandById, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { commandsOf, GESTURES } from "./commands";
import { Comparison } from "./comparison";
import { Header } from "./header";
import { lanesOf, surveyedLane } from "./lanes";
import { Panes } from "./panes";
import type { BestProps } from "./props";
import { Sidebar } from "./sidebar";

function BestScreen(props: BestProps) {
  const player = usePlayer(props.video);
  const comparison = useMemo(() => new Comparison(props, player), [props, player]);
  const commands = useMemo(() => commandsOf(comparison), [comparison]);
  const { fish, selected, disputes, revision } = comparison;
  useUpdates(comparison.changed, player.changed);
  useKeys(commands);
  const pinned = useMemo(() => [surveyedLane(comparison), rulingsLane(comparison)], [comparison, revision]);
  const lanes = useMemo(() => lanesOf(comparison), [comparison, fish, selected]);
  return (
    <div class="best">
      <Header comparison={comparison} commands={commands} />
      <Panes comparison={comparison} />
      <Sidebar comparison={comparison} commands={commands} />
      <footer>
        {comparison.failed && (
          <p class="notice error" role="alert">
            Some of the work could not be loaded, so fish may be missing. <a href={location.search}>Reload</a>
          </p>
        )}
        <Transport player={player}>
          <span class="best-key muted">Striped: not marked by all. ◆ Names or counts differ.</span>
          <CommandButton command={commandById(commands, "previous-dispute")} />
          <span>
            {fish &&
              `${disputes.length.toLocaleString("en")} disagreement${disputes.length === 1 ? "" : "s"}`}
          </span>
          <CommandButton command={commandById(commands, "next-dispute")} />
          <ViewControls viewport={comparison.viewport} />
        </Transport>
        <Timeline player={player} pinned={pinned} lanes={lanes} />
      </footer>
      <RulingDialogs bench={comparison} commands={commands} gestures={GESTURES} />
    </div>
  );
}

mount("best", BestScreen);
