import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { GESTURES } from "../../correcting/commands";
import { FishStage, PlayerFooter, useScene } from "../../correcting/parts";
import type { Lane, VideoInfo } from "../../player";
import { SpeciesSearch } from "../../species/search";
import { type Command, CommandButton, commandById, KeysDialog, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { counted } from "../../ui/words";
import { guidedCommands } from "./commands";
import { GuidedCount, type GuidedProps } from "./counting";
import { type CountState, type GuidedFrame, guidedServer } from "./server";
import { MaxNTable, Sidebar } from "./sidebar";

const [IN_HAND, COUNTED] = ["#ffb454", "#5cf2c0"];

const countedFrames = (count: GuidedCount) => count.answered.filter(({ skipped }) => !skipped);

function Header({ count, children }: { count: GuidedCount; children?: ComponentChildren }) {
  const drafted = count.current && count.hasDraft(count.current);
  return (
    <header class="best-header">
      <a class="tool" href={count.props.backUrl} title="All samples" aria-label="All samples">
        <Icon name="back" />
      </a>
      <h1 class="truncate">Count {count.props.name}</h1>
      <span class="check-progress">{counted(countedFrames(count).length, "frame")} counted</span>
      <span class="grow" />
      <span class="ruling-state muted" role="status">
        {count.isBusy ? "Working…" : drafted ? "Corrections not confirmed" : count.problem ? "" : "Saved"}
      </span>
      {children}
    </header>
  );
}

function Notices({ count }: { count: GuidedCount }) {
  return (
    <div class="ruling-notices" role="alert">
      {count.problem && (
        <p class="notice error">
          {count.problem} {count.current && "Your corrections are kept in this browser."}
        </p>
      )}
    </div>
  );
}

function countedLane(count: GuidedCount, video: number): Lane {
  const frames = countedFrames(count).filter((each) => each.video === video);
  return {
    id: "counted",
    label: "Counted",
    draw(painter) {
      for (const { frame } of frames) painter.diamond(frame, COUNTED);
      if (count.current) painter.wedge(count.current.frame, IN_HAND);
    },
    press(frame, near) {
      const pressed = frames.find((each) => Math.abs(each.frame - frame) <= near);
      if (pressed) count.visit(pressed);
      return pressed?.frame;
    },
  };
}

function FrameCount({ count, frame, video }: { count: GuidedCount; frame: GuidedFrame; video: VideoInfo }) {
  const scene = useScene(count, frame, video);
  const commands = useMemo(() => guidedCommands(count, scene), [count, scene]);
  useKeys(commands);
  const button = (name: string, caption: string) => (
    <CommandButton command={commandById(commands, name)}>{caption}</CommandButton>
  );
  const onClose = () => count.set({ dialog: null });
  return (
    <div class="best check guided" data-at={count.canAnswer ? count.idOf(frame) : undefined}>
      <Header count={count}>
        {button("back", "Previous")}
        {button("skip", "Next")}
        {button("undo", "Undo")}
        {button("keys", "Keys")}
      </Header>
      <FishStage
        scene={scene}
        elsewhere="Not the frame to count. Z goes back, and T counts this one instead."
      >
        <Notices count={count} />
      </FishStage>
      <Sidebar count={count} commands={commands} frame={frame} />
      <PlayerFooter
        scene={scene}
        commands={commands}
        frameName="Frame to count"
        lane={countedLane(count, video.id)}
      />
      {count.dialog === "keys" && <KeysDialog commands={commands} gestures={GESTURES} onClose={onClose} />}
      {count.dialog === "species" && (
        <SpeciesSearch
          title={count.subject ? "Species of this fish" : "Species of the unnamed fish, and of those you add"}
          species={count.species}
          onChoose={(taxon) => count.name(taxon)}
          onClose={onClose}
        />
      )}
    </div>
  );
}

function AwaitingDetector({ count, state }: { count: GuidedCount; state: CountState }) {
  const isIdle = state.unscreened.some(({ progress }) => progress === null);
  return (
    <section class="card stack">
      <h2>
        {isIdle ? "The machine has not searched all of this sample" : "The machine is searching this sample"}
      </h2>
      <p class="muted">Only then can it tell which frames are fullest. You need not wait on this page.</p>
      {state.unscreened.map(({ name, progress, error }) => (
        <p key={name} class="row spread wrap">
          {name}
          {progress === null ? (
            <span class="muted">{error || "Not searched"}</span>
          ) : (
            <progress aria-label={name} value={progress} />
          )}
        </p>
      ))}
      <div class="row">
        {isIdle && (
          <button type="button" class="primary" onClick={() => count.findFish()}>
            Find fish
          </button>
        )}
        {state.random && (
          <button type="button" onClick={() => count.startAnyway()}>
            Count what it has searched
          </button>
        )}
      </div>
    </section>
  );
}

function Summary({ count, state }: { count: GuidedCount; state: CountState }) {
  const { nextUrl, resultsUrl, backUrl } = count.props;
  const frames = countedFrames(count);
  const random = frames.filter(({ chosen_by }) => chosen_by === "chance").length;
  const onward = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => onward.current?.focus(), [state.finished]);
  const commands: Command[] = [
    {
      id: "undo",
      label: "Undo the last count",
      group: "",
      icon: "undo",
      keys: ["Ctrl+Z"],
      run: () => count.undo(),
    },
    {
      ...{ id: "back", label: "Look at the frames again", group: "", icon: "previousKey", keys: ["E"] },
      run: () => count.visit(count.neighbour(-1) ?? null),
    },
  ];
  useKeys(commands);
  return (
    <section class="card stack">
      <h2>{state.finished ? "Finished" : "Nothing is left to count"}</h2>
      <p class="muted">
        You counted {counted(frames.length, "frame")}, {random} of them random.{" "}
        {state.finished && `The rest is reported as machine-screened (${state.detectors}), not as watched.`}
        {state.without_footage > 0 && ` Left out: ${counted(state.without_footage, "file")} with no footage.`}
        {state.unscreened.length > 0 && ` Not searched in full: ${counted(state.unscreened.length, "file")}.`}
      </p>
      <MaxNTable count={count} />
      {frames.some(({ fish }) => fish.length) ? (
        <p class="muted">An expert who did not count them can now check these values, under Survey.</p>
      ) : (
        <p>No fish were on those frames.</p>
      )}
      <div class="row">
        {state.finished || !frames.length ? (
          <a ref={onward} class="button primary" href={nextUrl ?? backUrl}>
            {nextUrl ? "Next sample" : "All samples"}
          </a>
        ) : (
          <button type="button" class="primary" onClick={() => count.stop()}>
            Finish
          </button>
        )}
        {resultsUrl && (
          <a class="button" href={resultsUrl}>
            See the results
          </a>
        )}
        {state.chosen && (
          <button type="button" onClick={() => count.goOn()}>
            Count more frames
          </button>
        )}
      </div>
      <div class="row">
        {commands.map((command) => (
          <CommandButton key={command.id} command={command}>
            {command.label}
          </CommandButton>
        ))}
      </div>
    </section>
  );
}

function BetweenFrames({ count }: { count: GuidedCount }) {
  const { state } = count;
  return (
    <div class="guided-between">
      <Header count={count} />
      <Notices count={count} />
      {!state ? (
        count.problem && (
          <div class="empty">
            <button type="button" onClick={() => count.load()}>
              Try again
            </button>
          </div>
        )
      ) : !state.videos.length ? (
        <div class="empty">
          <h2>No footage to count</h2>
          <p>None of this sample's videos can be played yet. An admin can add them.</p>
        </div>
      ) : count.awaitsDetector ? (
        <AwaitingDetector count={count} state={state} />
      ) : (
        <Summary count={count} state={state} />
      )}
    </div>
  );
}

function GuidedScreen(props: GuidedProps) {
  const count = useMemo(
    () => new GuidedCount(props, guidedServer(props), new URLSearchParams(location.search).get("at")),
    [props],
  );
  useUpdates(count.changed);
  useEffect(() => {
    // Another tab may have counted meanwhile, and Back may bring up this page as it was left.
    const reload = () => document.hidden || count.load();
    document.addEventListener("visibilitychange", reload);
    return () => document.removeEventListener("visibilitychange", reload);
  }, [count]);
  const frame = count.current;
  const video = frame && count.videos.get(frame.video);
  if (!frame || !video) return <BetweenFrames count={count} />;
  return <FrameCount key={video.id} count={count} frame={frame} video={video} />;
}

mount("guided", GuidedScreen);
