import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Box } from "../../geometry";
import { type Lane, type Player, Timeline, Transport, usePlayer, ViewControls } from "../../player";
import { frameInAddress } from "../../player/video";
import { SpeciesSearch } from "../../species/search";
import { type Command, CommandButton, commandById, KeysDialog, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { type DialogName, GESTURES, measureCommands } from "./commands";
import { Measuring } from "./measuring";
import { useOtherCamera } from "./other-camera";
import { COLOURS, colourOf, Pane } from "./pane";
import { type MeasureProps, measureServer } from "./server";
import { Sidebar } from "./sidebar";

/** A dot does not say how large its fish is, so it is taken to be this part of the picture's width. */
const DOTTED_FISH = 0.08;

function fishAround(box: Box, { picture }: Player): Box {
  const side = DOTTED_FISH * picture.width;
  return box.w || box.h ? box : { x: box.x - side / 2, y: box.y - side / 2, w: side, h: side };
}

/** Keep the players and the work in step. */
function useViews(work: Measuring, main: Player, other: Player | null): void {
  const resting = main.isAtRest ? main.frame : null;
  useLayoutEffect(() => void work.rest(resting), [work, resting]);
  useLayoutEffect(
    () =>
      work.sought.subscribe((frame, box) => {
        main.lookAt(frame, () => (box ? main.viewport.frame(fishAround(box, main)) : main.viewport.fit()));
        other?.viewport.fit();
      }),
    [work, main, other],
  );
  useLayoutEffect(
    () => work.otherSought.subscribe((box) => (box ? other?.viewport.frame(box) : other?.viewport.fit())),
    [work, other],
  );
  useEffect(
    () =>
      main.viewport.changed.subscribe(() => {
        const { brightness, contrast } = main.viewport;
        other?.viewport.light({ brightness, contrast });
      }),
    [main, other],
  );
}

/** `?taxon=ID` walks through that species on the address's frame, and `?length=ID` opens a measurement. */
async function start(work: Measuring): Promise<void> {
  const address = new URL(location.href);
  const [taxon, length] = ["taxon", "length"].map((name) => address.searchParams.get(name));
  const frame = frameInAddress(address.search);
  for (const name of ["taxon", "length"]) address.searchParams.delete(name);
  history.replaceState(history.state, "", address);
  await work.ledger.load();
  const entry = work.ledger.entries.find(({ stored }) => String(stored?.id) === length);
  if (entry) work.open(entry);
  else if (typeof taxon === "string") await work.walkThrough(frame, Number(taxon) || null);
}

function Header({ work, commands }: { work: Measuring; commands: Command[] }) {
  const { video, videos, place, backUrl, listUrl } = work.props;
  const { outbox, isLoaded } = work.ledger;
  const isUnsaved = work.draft !== null && (!work.entry || work.draft.proposed.length > 0);
  return (
    <header class="best-header">
      <a class="tool" href={backUrl} title="Back to the video" aria-label="Back to the video">
        <Icon name="back" />
      </a>
      <h1 class="truncate">Measure {videos.length > 1 ? place : place || video.name}</h1>
      {videos.length > 1 && (
        <select
          aria-label="Video"
          onChange={({ currentTarget }) => location.assign(currentTarget.value)}
          value={videos.find(({ id }) => id === video.id)?.url}
        >
          {videos.map(({ id, name, url }) => (
            <option key={id} value={url}>
              {name}
            </option>
          ))}
        </select>
      )}
      {work.canStereo && (
        <select
          aria-label="Method"
          value={work.isStereo ? "stereo" : "scale"}
          onChange={({ currentTarget }) => work.useStereo(currentTarget.value === "stereo")}
        >
          <option value="stereo">Two cameras</option>
          <option value="scale">One camera</option>
        </select>
      )}
      <span class="grow" />
      <span class="ruling-state muted" role="status">
        {outbox.waiting.length
          ? "Saving…"
          : isUnsaved
            ? "This fish is not kept yet"
            : isLoaded
              ? "Saved"
              : ""}
      </span>
      <CommandButton command={commandById(commands, "undo")} />
      <CommandButton command={commandById(commands, "redo")} />
      <CommandButton command={commandById(commands, "keys")}>Keys</CommandButton>
      {listUrl && <a href={listUrl}>All lengths</a>}
    </header>
  );
}

function Notices({ work }: { work: Measuring }) {
  const { ledger, props } = work;
  const { outbox } = ledger;
  const notice = work.notice || ledger.problem;
  return (
    <div class="ruling-notices" role="alert">
      {props.stereoFault && !work.draft && !ledger.entries.length && (
        <p class="notice">
          {props.stereoFault} <a href={props.setUpUrl}>Set up the cameras</a>, or measure with one.
        </p>
      )}
      {outbox.problem ? (
        <p class="notice error">{outbox.problem} Your lengths are kept in this browser, and will be sent.</p>
      ) : (
        notice && <p class="notice">{notice}</p>
      )}
      {outbox.refused.map((write) => (
        <p key={`${write.key} ${write.revision}`} class="notice error">
          Not saved. {write.refusal}{" "}
          {write.video === props.video.id && (
            <button type="button" class="small" onClick={() => ledger.insist(write)}>
              Save mine
            </button>
          )}{" "}
          <button type="button" class="small" onClick={() => outbox.discard(write)}>
            Drop mine
          </button>
        </p>
      ))}
    </div>
  );
}

function lengthsLane(work: Measuring): Lane {
  const { entries } = work.ledger;
  const peaks = work.props.peaks.filter(({ video }) => video === work.props.video.id);
  return {
    id: "lengths",
    label: "Lengths",
    draw(painter) {
      for (const { frame } of peaks) painter.wedge(frame, COLOURS.snout);
      for (const entry of entries) painter.diamond(entry.clicks.frame, colourOf(entry));
    },
    press: (frame, near) =>
      [...entries.map(({ clicks }) => clicks), ...peaks].find((each) => Math.abs(each.frame - frame) <= near)
        ?.frame,
  };
}

function MeasureScreen(props: MeasureProps) {
  const work = useMemo(() => new Measuring(props, measureServer(props.video.id)), [props]);
  const main = usePlayer(props.video);
  useUpdates(work.changed, main.changed);
  const other = useOtherCamera(work, main);
  const [dialog, setDialog] = useState<DialogName | null>(null);
  const hasStarted = useRef(false);
  useViews(work, main, other);
  useEffect(() => {
    if (main.ready && !hasStarted.current) void start(work);
    hasStarted.current ||= main.ready;
  }, [work, main.ready]);
  useEffect(() => {
    const reload = () => document.hidden || work.reload();
    document.addEventListener("visibilitychange", reload);
    return () => document.removeEventListener("visibilitychange", reload);
  }, [work]);
  const commands = measureCommands(work, { main, other }, setDialog);
  useKeys(commands);
  const [ownSide, otherSide] = props.isLeft ? ["Left", "Right"] : ["Right", "Left"];
  const panes = [
    <Pane key="main" work={work} view="main" player={main} caption={other ? ownSide : ""} />,
    other && <Pane key={other.video.id} work={work} view="other" player={other} caption={otherSide} />,
  ];
  const onClose = () => setDialog(null);
  return (
    <div class="best measure">
      <Header work={work} commands={commands} />
      <div class="best-panes">
        {props.isLeft ? panes : panes.reverse()}
        <Notices work={work} />
      </div>
      <Sidebar work={work} commands={commands} />
      <footer>
        <Transport player={main}>
          <ViewControls viewport={main.viewport} />
        </Transport>
        <Timeline player={main} lanes={[]} pinned={[lengthsLane(work)]} />
      </footer>
      {dialog === "keys" && <KeysDialog commands={commands} gestures={GESTURES} onClose={onClose} />}
      {dialog === "species" && (
        <SpeciesSearch
          title="Species of this fish"
          species={work.species}
          onChoose={(taxon) => work.describe({ taxon })}
          onClose={onClose}
        />
      )}
    </div>
  );
}

mount("measure", MeasureScreen);
