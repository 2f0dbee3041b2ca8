import { useEffect, useRef, useState } from "preact/hooks";
import { ExcerptTile, SETTLE_MS } from "../../excerpts/tile";
import type { ExcerptView } from "../../excerpts/view";
import type { Sample } from "./picks";

/** A dataset may hold thousands of samples, so a saved one's trajectories are fetched when it is in view. */
export function SampleTile({ sample, view }: { sample: Sample; view: ExcerptView }) {
  const blank = useRef<HTMLElement>(null);
  const [, setFetched] = useState<Sample>();
  const [error, setError] = useState("");
  const { excerpt } = sample;
  useEffect(() => {
    if (typeof excerpt !== "function" || !blank.current) return;
    const load = async () => {
      try {
        sample.excerpt = await excerpt();
        setFetched(sample);
      } catch (failure) {
        setError((failure as Error).message);
      }
    };
    let timer: ReturnType<typeof setTimeout> | undefined;
    const observer = new IntersectionObserver((seen) => {
      clearTimeout(timer);
      if (seen.at(-1)?.isIntersecting) timer = setTimeout(load, SETTLE_MS);
    });
    observer.observe(blank.current);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [sample, excerpt]);
  if (typeof excerpt !== "function") return <ExcerptTile excerpt={excerpt} view={view} />;
  return (
    <figure class="excerpt" ref={blank}>
      <p class="muted">{error || "Loading…"}</p>
    </figure>
  );
}
