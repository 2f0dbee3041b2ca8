import { useEffect, useMemo } from "preact/hooks";
import type { FrameWindow } from "./frame-window";
import { Player } from "./player";
import { frameInAddress, type VideoInfo } from "./video";

const ADDRESS_DELAY_MS = 300; // browsers limit how often a page may rewrite its address

/** A player that opens on the address's `?frame=N` and keeps it up to date, so that a reload or a link returns here. */
export function usePlayer(video: VideoInfo, bounds?: FrameWindow): Player {
  const player = useMemo(() => new Player(video, frameInAddress(location.search), bounds), [video, bounds]);
  useEffect(() => {
    let timer = 0;
    const stop = player.shown.subscribe(() => {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        const address = new URL(location.href);
        address.searchParams.set("frame", String(player.frame));
        history.replaceState(history.state, "", address);
      }, ADDRESS_DELAY_MS);
    });
    return () => {
      stop();
      clearTimeout(timer);
      player.dispose();
    };
  }, [player]);
  return player;
}
