import type { Finder } from "./finder";
import type { Props } from "./props";

function advice({ shown, count }: Finder, { sources }: Props): [string, string] {
  if (!sources[shown.source])
    return shown.source === "best"
      ? ["No best ground truth yet", "Annotate a video or import annotations, or search the detected tracks."]
      : ["No detected tracks yet", "Pre-annotate some videos, or search the best ground truth."];
  if (!count?.searched)
    return ["No tracked video in this period", "Widen the period, or leave its days empty."];
  return ["Nothing matches this rule", widening(shown)];
}

function widening({ source, rule }: Finder["shown"]): string {
  if (source === "detector" && rule.species)
    return "Only a trained detector names species. Try any species, fewer frames or a wider certainty.";
  if (source === "best" && !rule.species)
    return "With any species, every fish on the frame counts. In a busy scene, choose one species.";
  return "Try fewer frames, a longer timespan, a wider certainty or another species.";
}

export function Empty({ finder, ...props }: { finder: Finder } & Props) {
  if (finder.waitingFor) return <p class="sorting-over muted">Searching…</p>;
  if (finder.error) return null;
  const [heading, next] = advice(finder, props);
  return (
    <div class="sorting-over empty stack">
      <h2>{heading}</h2>
      <p>{next}</p>
    </div>
  );
}
