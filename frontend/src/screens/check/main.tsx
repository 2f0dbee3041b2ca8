import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { GESTURES } from "../../correcting/commands";
import { FishStage, PlayerFooter, useScene } from "../../correcting/parts";
import { isOnFrame } from "../../correcting/picture";
import type { Lane, Player, VideoInfo } from "../../player";
import { SpeciesSearch } from "../../species/search";
import { CommandButton, commandById, KeysDialog, useKeys } from "../../ui/commands";
import { Dialog } from "../../ui/dialog";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { counted } from "../../ui/words";
import { type CheckProps, isVouched, SampleCheck } from "./checking";
import { checkCommands } from "./commands";
import { checkServer, frameId, type MaxNFrame } from "./server";
import { Sidebar, whoMarked } from "./sidebar";

const MOST_NOTE_CHARACTERS = 2000;
const [OPEN, VOUCHED] = ["#ffb454", "#5cf2c0"];

function SaveState({ check }: { check: SampleCheck }) {
  const { outbox, frames, current } = check;
  const failing = outbox.problem || outbox.refused.length > 0;
  const drafted = [...(frames ?? []), current].some((each) => each && check.hasDraft(each));
  const settled = drafted ? "Corrections not confirmed" : check.merging ? "Saved, merging…" : "Saved";
  return (
    <span class={failing ? "ruling-state badge bad" : "ruling-state muted"} role="status">
      {failing ? "Not saved" : outbox.waiting.length ? "Saving…" : settled}
    </span>
  );
}

function Header({ check, children }: { check: SampleCheck; children?: ComponentChildren }) {
  const frames = check.frames ?? [];
  const done = frames.filter((each) => isVouched(check.statusOf(each))).length;
  return (
    <header class="best-header">
      <a
        class="tool"
        href={check.props.backUrl}
        title="The sample's results"
        aria-label="The sample's results"
      >
        <Icon name="back" />
      </a>
      <h1 class="truncate">Check {check.props.name}</h1>
      {frames.length > 0 && (
        <label class="check-progress">
          <progress max={frames.length} value={done} />
          {done} of {counted(frames.length, "frame")} checked
        </label>
      )}
      <span class="grow" />
      <SaveState check={check} />
      {children}
    </header>
  );
}

function Notices({ check }: { check: SampleCheck }) {
  const { outbox, loadProblem } = check;
  return (
    <div class="ruling-notices" role="alert">
      {outbox.problem ? (
        <p class="notice error">
          {counted(outbox.waiting.length, "answer")} not saved yet, and kept in this browser. {outbox.problem}{" "}
          Trying again…
        </p>
      ) : (
        loadProblem && <p class="notice error">{loadProblem} Trying again…</p>
      )}
      {outbox.refused.map((each) => (
        <div key={`${each.check.key} ${each.takesBack}`} class="notice error">
          <p>
            Not {each.takesBack ? "taken back" : "saved"}: {each.title}. {each.refusal}
          </p>
          {each.check.note && <p>Your note: {each.check.note.text}</p>}
          <div class="row end">
            <button type="button" class="small" onClick={() => outbox.discard(each)}>
              Discard
            </button>
            <button type="button" class="small primary" onClick={() => check.lookAgain(each)}>
              Look again
            </button>
          </div>
        </div>
      ))}
    </div>
  );
}

function NoteDialog({ check, player }: { check: SampleCheck; player: Player }) {
  const [text, setText] = useState("");
  const fish = isOnFrame(check, player) ? check.subject : undefined;
  const onClose = () => check.set({ dialog: null });
  const send = (event: Event) => {
    event.preventDefault();
    if (!text.trim()) return;
    check.sendBack(text, player.frame);
    onClose();
  };
  return (
    <Dialog title="Send back" onClose={onClose}>
      <form class="stack" onSubmit={send}>
        <p class="muted">
          {fish?.marks?.length
            ? `The note is pinned to ${whoMarked(fish)}, and goes to whoever marked it.`
            : `The note is pinned to ${fish ? "this place on " : ""}frame ${player.frame}, and goes to whoever looked at it.`}
        </p>
        <input
          aria-label="Note"
          placeholder="What should they look at?"
          autocomplete="off"
          required
          maxLength={MOST_NOTE_CHARACTERS}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
        <div class="row end">
          <button type="submit" class="primary">
            Send back
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function maxNLane(check: SampleCheck, video: number): Lane {
  const frames = check.frames?.filter((each) => each.video === video) ?? [];
  return {
    id: "maxn",
    label: "MaxN frames",
    draw(painter) {
      for (const each of frames)
        if (isVouched(check.statusOf(each))) painter.diamond(each.frame, VOUCHED);
        else painter.wedge(each.frame, OPEN);
    },
    press(frame, near) {
      const pressed = frames.find((each) => Math.abs(each.frame - frame) <= near);
      if (pressed) check.visit(pressed);
      return pressed?.frame;
    },
  };
}

function FrameCheck({ check, frame, video }: { check: SampleCheck; frame: MaxNFrame; video: VideoInfo }) {
  const scene = useScene(check, frame, video);
  const commands = useMemo(() => checkCommands(check, scene), [check, scene]);
  useKeys(commands);
  const button = (name: string, caption: string) => (
    <CommandButton command={commandById(commands, name)}>{caption}</CommandButton>
  );
  const onClose = () => check.set({ dialog: null });
  return (
    <div class="best check" data-at={check.hasSeenFrame ? frameId(frame) : undefined}>
      <Header check={check}>
        {button("back", "Previous")}
        {button("skip", "Next")}
        {button("undo", "Undo")}
        {button("keys", "Keys")}
      </Header>
      <FishStage scene={scene} elsewhere="Not the MaxN frame. Z goes back.">
        <Notices check={check} />
      </FishStage>
      <Sidebar check={check} commands={commands} frame={frame} />
      <PlayerFooter
        scene={scene}
        commands={commands}
        frameName="MaxN frame"
        lane={maxNLane(check, video.id)}
      />
      {check.dialog === "keys" && <KeysDialog commands={commands} gestures={GESTURES} onClose={onClose} />}
      {check.dialog === "note" && <NoteDialog check={check} player={scene.player} />}
      {check.dialog === "species" && (
        <SpeciesSearch
          title="Species of this fish"
          species={check.species}
          onChoose={(taxon) => check.correct({ taxon })}
          onClose={onClose}
        />
      )}
    </div>
  );
}

function NothingToCheck({ check }: { check: SampleCheck }) {
  return (
    <div class="check-nothing">
      <Header check={check} />
      <Notices check={check} />
      {check.frames && (
        <div class="empty">
          <h2>Nothing to check</h2>
          <p>
            {check.withoutFootage
              ? "This sample's MaxN frames have no footage. Ask an admin to add its videos."
              : "No fish have been counted in this sample."}
          </p>
        </div>
      )}
    </div>
  );
}

function CheckScreen(props: CheckProps) {
  const check = useMemo(() => {
    const openAt = new URLSearchParams(location.search).get("at");
    return new SampleCheck(props, checkServer(props.deployment, props.query), openAt);
  }, [props]);
  useUpdates(check.changed);
  useEffect(() => {
    const lifetime = new AbortController();
    const { signal } = lifetime;
    addEventListener("beforeunload", (event) => check.outbox.waiting.length && event.preventDefault(), {
      signal,
    });
    // Somebody else, or another tab, may have checked meanwhile.
    document.addEventListener("visibilitychange", () => document.hidden || check.load(), { signal });
    return () => lifetime.abort();
  }, [check]);
  const frame = check.current;
  const video = frame && check.videos.get(frame.video);
  if (!frame || !video) return <NothingToCheck check={check} />;
  return <FrameCheck key={video.id} check={check} frame={frame} video={video} />;
}

mount("check", CheckScreen);
