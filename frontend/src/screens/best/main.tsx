import { useMemo } from "preact/hooks";
import { Timeline, Transport, usePlayer, ViewControls } from "../../player";
import { rulingsLane } from "../../rulings/lane";
import { RulingDialogs, SaveState } from "../../rulings/parts";
import { type Command, CommandButton, commandById, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { percent } from "../../ui/words";
import { comparisonCommands, GESTURES } from "./commands";
import { type BestProps, Comparison } from "./comparison";
import { comparisonLanes, surveyedLane } from "./lanes";
import { Panes } from "./panes";
import { Sidebar } from "./sidebar";

export function Header({ comparison, commands }: { comparison: Comparison; commands: Command[] }) {
  const { video, backUrl, reviewUrl, surveyed } = comparison.props;
  const { version, versions, agreement, stale } = comparison.version;
  const figures = [
    agreement !== null && `${percent(agreement)} agreement`,
    surveyed !== null && `${percent(surveyed)} surveyed`,
  ];
  return (
    <header class="best-header">
      <a class="tool" href={backUrl} title="Back to the video" aria-label="Back to the video">
        <Icon name="back" />
      </a>
      <h1 class="truncate" title={video.name}>
        {video.name}
      </h1>
      <select
        aria-label="Version"
        value={version}
        onChange={({ currentTarget }) => {
          location.search = `version=${currentTarget.value}&frame=${comparison.player.frame}`;
        }}
      >
        {versions.map((each, index) => (
          <option key={each} value={each}>
            {`Version ${each}${index ? "" : " (current)"}`}
          </option>
        ))}
      </select>
      {stale && (
        <a class="badge warn" href={`?frame=${comparison.player.frame}`}>
          Out of date: being merged again. Reload
        </a>
      )}
      <span class="grow muted truncate">{figures.filter(Boolean).join(" · ")}</span>
      <SaveState bench={comparison} />
      <a class="button small" href={reviewUrl}>
        Review disputes
      </a>
      <CommandButton command={commandById(commands, "side-by-side")}>Side by side</CommandButton>
      <CommandButton command={commandById(commands, "keys")}>Keys</CommandButton>
    </header>
  );
}

function BestScreen(props: BestProps) {
  const player = usePlayer(props.video);
  const comparison = useMemo(() => new Comparison(props, player), [props, player]);
  const commands = useMemo(() => comparisonCommands(comparison), [comparison]);
  const { fish, selected, disputes, revision } = comparison;
  useUpdates(comparison.changed, player.changed);
  useKeys(commands);
  const pinned = useMemo(() => [surveyedLane(comparison), rulingsLane(comparison)], [comparison, revision]);
  const lanes = useMemo(() => comparisonLanes(comparison), [comparison, fish, selected]);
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
