import { useMemo } from "preact/hooks";
import { Stage, Timeline, Transport, usePlayer, ViewControls } from "../../player";
import { RulingDialogs, SaveNotices } from "../../rulings/parts";
import { CommandButton } from "../../ui/command-button";
import { commandById, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { commandsOf, GESTURES } from "./commands";
import { draw } from "./drawing";
import { GoldDialog } from "./gold";
import { Header } from "./header";
import { lanesOf } from "./lanes";
import { Review, type ReviewProps } from "./review";
import { Sidebar } from "./sidebar";

function ReviewScreen(props: ReviewProps) {
  const player = usePlayer(props.video);
  const review = useMemo(() => new Review(props, player), [props, player]);
  const commands = useMemo(() => commandsOf(review), [review]);
  useUpdates(review.changed, player.changed);
  useKeys(commands);
  const { viewport, correction, current, revision } = review;
  const lanes = useMemo(() => lanesOf(review), [review, revision]);
  const alone = review.versions.find(({ ground_truth }) => ground_truth === review.alone);
  return (
    <div class="best review" data-dispute={review.evidence ? current?.key : undefined}>
      <Header review={review} commands={commands} />
      <Stage
        player={player}
        viewport={viewport}
        draw={(painter) => draw(painter, review)}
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
          <CommandButton command={commandById(commands, "loop")}>Loop</CommandButton>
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
