import { markWatched, type Store } from "../../model";
import type { Player } from "../../player";

/** Long enough to have seen a frame. One that flashes past while scrubbing was not looked at. */
const GLANCE_MS = 300;

/** Mark frames as looked at when they are played, stepped through or rested on. Returns a function that stops it. */
export function trackWatching(player: Player, store: Store): () => void {
  let previous = player.frame;
  let timer = 0;
  const mark = (start: number, stop: number) => document.hidden || markWatched(store, start, stop);
  const onShown = (start: number, stop: number) => {
    clearTimeout(timer);
    const stepped = Math.abs(start - previous) === 1;
    if (player.playing || stepped) mark(stepped ? Math.min(start, previous) : start, stop);
    else timer = window.setTimeout(() => mark(start, stop), GLANCE_MS);
    previous = stop - 1;
  };
  if (player.ready) onShown(player.frame, player.frame + 1);
  const stopListening = player.shown.subscribe(onShown);
  return () => {
    stopListening();
    clearTimeout(timer);
  };
}
