import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import { type Lane, Stage, Timeline, Transport, usePlayer, type VideoInfo, ViewControls } from "../player";
import { ChoiceButton } from "../rulings/parts";
import { type Command, CommandButton, commandById } from "../ui/commands";
import { Field } from "../ui/field";
import { useUpdates } from "../ui/hooks";
import type { Scene } from "./commands";
import type { FrameCorrections, FramePlace } from "./corrections";
import type { ShownFish } from "./fish";
import { drawFish, FishPointer, isOnFrame } from "./picture";

/** A frame shows this long before it can be answered, so that a double click does not confirm the next too. */
const GLANCE_MS = 350;

/** A player that goes to each frame as it is taken in hand. The address follows, so a reload comes back to it. */
export function useScene(work: FrameCorrections, frame: FramePlace, video: VideoInfo): Scene {
  const player = usePlayer(video);
  const scene = useMemo(() => ({ work, player, pointer: new FishPointer(work, player) }), [work, player]);
  useUpdates(work.changed, player.changed);
  const [id, isThere] = [work.idOf(frame), isOnFrame(work, player)];
  useLayoutEffect(() => player.lookAt(frame.frame, () => player.viewport.fit()), [player, id]);
  useLayoutEffect(() => {
    if (!isThere || work.hasSeenFrame) return;
    const glance = setTimeout(() => work.set({ hasSeenFrame: true }), GLANCE_MS);
    return () => clearTimeout(glance);
  }, [work, id, isThere, work.hasSeenFrame]);
  useEffect(() => {
    const address = new URL(location.href);
    address.searchParams.set("at", id);
    history.replaceState(history.state, "", address);
  }, [id]);
  return scene;
}

interface StageProps {
  scene: Scene;
  /** Shown while the person plays or steps through other frames. */
  elsewhere: string;
  children: ComponentChildren;
}

export function FishStage({ scene: { work, player, pointer }, elsewhere, children }: StageProps) {
  return (
    <Stage
      player={player}
      draw={(painter) => drawFish(painter, work, player)}
      pointer={pointer}
      cursor={work.hovered ? "pointer" : work.canAnswer && pointer.showsFish ? "crosshair" : undefined}
    >
      {work.hasSeenFrame && !isOnFrame(work, player) && <span class="best-caption">{elsewhere}</span>}
      {children}
    </Stage>
  );
}

interface FooterProps {
  scene: Scene;
  commands: Command[];
  frameName: string;
  lane: Lane;
}

export function PlayerFooter({ scene: { player }, commands, frameName, lane }: FooterProps) {
  return (
    <footer>
      <Transport player={player}>
        <CommandButton command={commandById(commands, "focus")}>{frameName}</CommandButton>
        <CommandButton command={commandById(commands, "hide")}>Hide marks</CommandButton>
        <ViewControls viewport={player.viewport} />
      </Transport>
      <Timeline player={player} lanes={[lane]} />
    </footer>
  );
}

interface ChosenFishProps {
  work: FrameCorrections;
  commands: Command[];
  describe: (fish: ShownFish) => string;
  /** The ways to name it. */
  children: ComponentChildren;
}

export function ChosenFish({ work, commands, describe, children }: ChosenFishProps) {
  const { subject } = work;
  const stages = commands.filter(({ id }) => id.startsWith("stage-"));
  return (
    <section class="check-fish" aria-label="Fish">
      <h2>Correct a fish</h2>
      {subject ? (
        <p class="row">
          <span class="grow truncate">{describe(subject)}</span>×
          <Field
            label="Fish that this mark stands for"
            value={subject.count}
            disabled={!work.canAnswer}
            onEnter={(count) => work.correct({ count })}
          />
        </p>
      ) : (
        <p class="muted">Point at a fish, or click where one was missed.</p>
      )}
      <ChoiceButton command={commandById(commands, "reject")} />
      <div class="check-stage-buttons">
        {stages.map((command) => (
          <ChoiceButton key={command.id} command={command} />
        ))}
      </div>
      {children}
    </section>
  );
}
