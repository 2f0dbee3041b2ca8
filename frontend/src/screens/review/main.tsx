import { useMemo } from "preact/hooks";
import { Stage, Timeline, Transport, usePlayer, ViewControls } from "../../player";
import { RulingDialogs, SaveNotices, SaveState } from "../../rulings/parts";
import { type Command, CommandButton, commandById, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { GESTURES, reviewCommands } from "./commands";
import { drawDispute, reviewLanes } from "./drawing";
import { GoldDialog } from "./gold";
import { DisputeReview, type ReviewProps } from "./review";
import { Sidebar } from "./sidebar";

export function Header({ review, commands }: { review: DisputeReview; commands: Command[] }) {
  const { props, disputes, open, player } = review;
  const total = disputes?.length ?? 0;
  const button = (id: string, caption: string) => (
    <CommandButton command={commandById(commands, id)}>{caption}</CommandButton>
  );
  return (
    <header class="best-header">
      <a class="tool" href={props.listUrl} title="All disputes" aria-label="All disputes">
        <Icon name="back" />
      </a>
      <h1 class="truncate">
        <a href={`${props.playUrl}?frame=${player.frame}`} title="Play and compare">
          {props.video.name}
        </a>
      </h1>
      {total > 0 && (
        <label class="review-progress">
          <progress max={total} value={total - open.length} />
          {total - open.length} of {total} settled
        </label>
      )}
      <span class="grow" />
      <SaveState bench={review} />
      {button("back", "Back")}
      {button("skip", "Skip")}
      {button("undo", "Undo")}
      {button("gold", "Gold")}
      {props.nextUrl && button("next-video", "Next video")}
      {button("keys", "Keys")}
    </header>
  );
}

function ReviewScreen(props: ReviewProps) {
  const player = usePlayer(props.video);
  const review = useMemo(() => new DisputeReview(props, player), [props, player]);
  const commands = useMemo(() => reviewCommands(review), [review]);
  useUpdates(review.changed, player.changed);
  useKeys(commands);
  const { viewport, correction, current, revision } = review;
  const lanes = useMemo(() => reviewLanes(review), [review, revision]);
  const alone = review.versions.find(({ ground_truth }) => ground_truth === review.alone);
  return (
    <div class="best review" data-dispute={review.evidence ? current?.key : undefined}>
      <Header review={review} commands={commands} />
      <Stage
        player={player}
        draw={(painter) => drawDispute(painter, review)}
        pointer={correction ?? undefined}
        cursor={correction?.cursor}
      >
        {alone && <span class="best-caption">Only {alone.author}</span>}
        <SaveNotices bench={review} />
      </Stage>
      <Sidebar review={review} commands={commands} />
      <footer>
        {review.failed && (
          <p class="notice error" role="alert">
            The disputes could not be loaded. Trying again… <a href={location.pathname}>Reload</a>
          </p>
        )}
        <Transport player={player}>
          {player.linked && <CommandButton command={commandById(commands, "loop")}>Loop</CommandButton>}
          <CommandButton command={commandById(commands, "focus")}>Back to the fish</CommandButton>
          <CommandButton command={commandById(commands, "hide")}>Hide marks</CommandButton>
          <ViewControls viewport={viewport} />
        </Transport>
        <Timeline
          player={player}
          lanes={lanes}
          range={review.range}
          onRange={(range) => review.set({ range })}
        />
      </footer>
      <RulingDialogs bench={review} commands={commands} gestures={GESTURES} />
      {review.dialog === "gold" && <GoldDialog review={review} />}
    </div>
  );
}

mount("review", ReviewScreen);
