import { SaveState } from "../../rulings/parts";
import { CommandButton } from "../../ui/command-button";
import { type Command, commandById } from "../../ui/commands";
import { Icon } from "../../ui/icons";
import { percent } from "../../ui/words";
import type { Comparison } from "./comparison";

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
