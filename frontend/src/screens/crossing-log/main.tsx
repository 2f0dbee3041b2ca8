import { useMemo, useState } from "preact/hooks";
import { MUTED } from "../../canvas/colours";
import { frameTotal } from "../../model/coverage";
import { type CountingLine, colourOf, drawLine, isForward, labelOf, nameOf, wayOf } from "../../passage/line";
import { LineScreen } from "../../passage/screen";
import { formatTime, type Lane, type Player, usePlayer } from "../../player";
import { SpeciesSearch } from "../../species/search";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { CrossingLog, type LogProps } from "./log";

interface Parts {
  log: CrossingLog;
  line: CountingLine;
  player: Player;
}

const MOST_LISTED = 30;
const GESTURES = [["Wheel", "Zoom"]] as const;
const group = "Crossings";

/** The two directions, with the key on the left for the one that goes left or up. */
function sidesOf(line: CountingLine): [forward: boolean, key: string][] {
  const first = "←↑".includes(wayOf(line.ends, true).arrow);
  return [
    [first, "J"],
    [!first, "L"],
  ];
}

function logCommands({ log, line, player }: Parts, search: () => void, nextUrl: string | null): Command[] {
  const last = log.logged.at(-1);
  return [
    ...sidesOf(line).map(([forward, key]) => ({
      ...{ id: `log-${key}`, label: `A fish crosses: ${nameOf(line, forward)}`, group, keys: [key] },
      enabled: () => player.ready,
      run: () => log.log(forward),
    })),
    {
      ...{ id: "species", label: "The next fish are of this species", group, keys: DIGITS },
      run: ({ key }) => log.choose(log.species.quick[DIGITS.indexOf(key)]?.id ?? log.taxon),
    },
    { id: "unnamed", label: "The next fish are unnamed", group, keys: ["U"], run: () => log.choose(null) },
    { id: "search", label: "Search for their species", group, keys: ["/"], run: search },
    {
      id: "undo",
      label: "Take the last one back",
      group,
      keys: ["Ctrl+Z"],
      run: () => last && log.remove(last),
    },
    { id: "on", label: "Next video", group, keys: ["N"], run: () => nextUrl && location.assign(nextUrl) },
  ];
}

function lanesOf({ log, line }: Parts): Lane[] {
  const crossings = sidesOf(line).map(
    ([forward, key]): Lane => ({
      id: key,
      label: labelOf(line, forward),
      draw(painter) {
        for (const { frame, heading } of log.logged)
          if (isForward(line.ends, heading) === forward) painter.diamond(frame, colourOf(forward));
      },
    }),
  );
  const watched: Lane = {
    id: "watched",
    label: "Watched",
    draw(painter) {
      for (const [start, stop] of log.watched) painter.bar(start, stop, MUTED);
    },
  };
  return [...crossings, watched];
}

function Counters({ log, line, player }: Parts) {
  return (
    <section aria-label="Log a crossing">
      <h2>Log a crossing</h2>
      <div class="passage-tools">
        {sidesOf(line).map(([forward, key]) => (
          <button
            key={key}
            type="button"
            class="passage-counter"
            disabled={!player.ready}
            onClick={() => log.log(forward)}
          >
            <span class="truncate" style={{ color: colourOf(forward) }}>
              {labelOf(line, forward)}
            </span>
            <b>{log.logged.filter(({ heading }) => isForward(line.ends, heading) === forward).length}</b>
            <kbd>{key}</kbd>
          </button>
        ))}
      </div>
      <p class="muted">
        Press as each fish crosses. Leave out one that turns back. What you play here counts as watched.
      </p>
    </section>
  );
}

function SpeciesKeys({ log, onSearch }: { log: CrossingLog; onSearch: () => void }) {
  const keys = new Map<number | null, string>([[null, "U"]]);
  for (const [slot, taxon] of log.species.quick.entries()) if (taxon) keys.set(taxon.id, DIGITS[slot] ?? "");
  if (!keys.has(log.taxon)) keys.set(log.taxon, "/");
  return (
    <section aria-label="Species">
      <h2>Species of the next fish</h2>
      {[...keys].map(([taxon, key]) => (
        <button
          key={key}
          type="button"
          class="tool best-fish truncate"
          aria-pressed={taxon === log.taxon}
          onClick={() => log.choose(taxon)}
        >
          <kbd>{key}</kbd> {log.species.nameOf(taxon)}
        </button>
      ))}
      <button type="button" class="tool best-fish" onClick={onSearch}>
        <kbd>/</kbd> Another…
      </button>
    </section>
  );
}

function LoggedList({ log, line, player }: Parts) {
  const near = log.logged.toSorted(
    (a, b) => Math.abs(a.frame - player.frame) - Math.abs(b.frame - player.frame),
  );
  const listed = near.slice(0, MOST_LISTED).sort((a, b) => b.frame - a.frame);
  const share = Math.floor((100 * frameTotal(log.watched)) / player.frameCount);
  const startAgain = () =>
    confirm("Drop your crossings in this video, and the time that you watched?") && log.startAgain();
  return (
    <section aria-label="Your log">
      <h2>Your log · {share}% watched</h2>
      <ul>
        {listed.map((each) => {
          const time = formatTime(player.timeOf(each.frame));
          return (
            <li key={each.key} class="best-row">
              <button type="button" class="tool best-fish truncate" onClick={() => player.goTo(each.frame)}>
                {time} {wayOf(line.ends, isForward(line.ends, each.heading)).arrow}{" "}
                {log.species.nameOf(each.taxon)}
              </button>
              <button
                type="button"
                class="tool"
                aria-label={`Remove the crossing at ${time}`}
                onClick={() => log.remove(each)}
              >
                <Icon name="trash" />
              </button>
            </li>
          );
        })}
      </ul>
      {log.watched.length + listed.length > 0 && (
        <button type="button" class="small" onClick={startAgain}>
          Start again
        </button>
      )}
    </section>
  );
}

function LogScreen(props: LogProps) {
  const { line, backUrl, nextUrl } = props;
  const player = usePlayer(props.video);
  const log = useMemo(() => new CrossingLog(props, player), [props, player]);
  const [searching, setSearching] = useState(false);
  useUpdates(log, player.changed);
  const parts = { log, line, player };
  const search = () => {
    player.pause();
    setSearching(true);
  };
  const { down, stalled } = log.saves;
  const kept =
    down || stalled ? `${stalled || "The server does not answer."} Your log is kept in this browser.` : "";
  return (
    <LineScreen
      {...{ player, backUrl }}
      commands={logCommands(parts, search, nextUrl)}
      gestures={GESTURES}
      draw={(painter) => drawLine(painter, line, player.picture)}
      lanes={lanesOf(parts)}
      fault={log.refusal || kept}
      actions={
        <>
          <span class={log.isSaved ? "badge good" : "badge"}>{log.isSaved ? "Saved" : "Saving"}</span>
          {nextUrl && (
            <a class="button small" href={nextUrl} title="Next video (N)">
              Next video
            </a>
          )}
        </>
      }
    >
      <Counters {...parts} />
      <SpeciesKeys log={log} onSearch={search} />
      <LoggedList {...parts} />
      {searching && (
        <SpeciesSearch
          title="Species of the next fish"
          species={log.species}
          onChoose={(taxon) => log.choose(taxon)}
          onClose={() => setSearching(false)}
        />
      )}
    </LineScreen>
  );
}

mount("crossing-log", LogScreen);
