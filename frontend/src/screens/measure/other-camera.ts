import { useEffect, useMemo, useRef } from "preact/hooks";
import { Player } from "../../player";
import type { Measuring } from "./measuring";

/** While both play, the other camera may be this far out before it is brought back. At rest it is exact. */
const DRIFT_SECONDS = 0.2;
const CATCH_UP_MS = 1500;

/** The other camera's player, which follows the main one through all of its files. */
export function useOtherCamera(work: Measuring, main: Player): Player | null {
  const { runs, otherVideos } = work.props;
  const run = runs.find(([start, stop]) => start <= main.frame && main.frame < stop);
  const facts = work.factsOf(work.frame);
  const last = useRef(runs[0]?.[2]);
  last.current = facts?.other_video ?? run?.[2] ?? last.current;
  const video = work.isStereo ? otherVideos.find(({ id }) => id === last.current) : undefined;
  const other = useMemo(() => (video ? new Player(video) : null), [video]);
  const caughtUp = useRef(0);
  useEffect(() => () => other?.dispose(), [other]);
  useEffect(() => {
    if (!other) return;
    const near = run && Math.round((main.timeOf(main.frame) + run[3]) * other.video.frameRate);
    if (!main.playing || near === undefined) {
      const exact = facts?.other_frame ?? (other.pictures ? undefined : near);
      other.pause();
      if (exact !== undefined && exact !== other.target) other.goTo(exact);
      return;
    }
    if (other.speed !== main.speed) other.setSpeed(main.speed);
    const isOut = Math.abs(other.frame - near) > DRIFT_SECONDS * main.speed * other.video.frameRate;
    if (near >= other.last || (other.playing && (!isOut || Date.now() < caughtUp.current + CATCH_UP_MS)))
      return;
    caughtUp.current = Date.now();
    other.goTo(near);
    other.play();
  }, [other, main.frame, main.playing, main.speed, facts]);
  return other;
}
