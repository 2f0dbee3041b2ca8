import { SaveState } from "../../rulings/parts";
import { CommandButton } from "../../ui/command-button";
import { type Command, commandById } from "../../ui/commands";
import { Icon } from "../../ui/icons";
import type { Review } from "./review";

export function Header({ review, commands }: { review: Review; commands: Command[] }) {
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
