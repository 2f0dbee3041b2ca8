import { useRef } from "preact/hooks";
import { covers } from "../../model";
import { Stage } from "../../player";
import { SaveNotices } from "../../rulings/parts";
import { useSize } from "../../ui/hooks";
import type { Comparison } from "./comparison";
import { drawAlone, drawOverlaid } from "./drawing";
import { Mirror } from "./mirror";
import { whyNoVote } from "./words";

/** The number of columns at which `count` pictures of this aspect come out largest. */
function columnsFor(count: number, width: number, height: number, aspect: number): number {
  const size = (columns: number) => Math.min(width / columns, (aspect * height) / Math.ceil(count / columns));
  return Array.from({ length: count }, (_, i) => i + 1).reduce((a, b) => (size(b) > size(a) ? b : a));
}

/** The best ground truth, with each person's work either under it or in a pane of its own. */
export function Panes({ comparison }: { comparison: Comparison }) {
  const { player, viewport, props, shownLayers, correction } = comparison;
  const root = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(root);
  const [overlaid, apart] = comparison.sideBySide.value ? [[], shownLayers] : [shownLayers, []];
  const aspect = (props.video.width * props.video.pixelAspect) / props.video.height;
  const columns = columnsFor(1 + apart.length, width, height, aspect);
  const surveyed = covers(props.coverage, player.frame);
  const caveat = covers(props.watched, player.frame)
    ? ": watched, but not marked in full here"
    : ": not surveyed here";
  return (
    <div class="best-panes" ref={root} style={{ gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))` }}>
      <Stage
        player={player}
        viewport={viewport}
        draw={(painter) => {
          if (!correction || comparison.addition) drawOverlaid(painter, comparison, overlaid);
          correction?.draw(painter);
        }}
        cursor={correction?.cursor}
        pointer={
          correction ?? {
            down(at) {
              comparison.pick(at);
              return false;
            },
          }
        }
      >
        <SaveNotices bench={comparison} />
        {(apart.length > 0 || !surveyed) && (
          <span class="best-caption">Best ground truth{!surveyed && caveat}</span>
        )}
      </Stage>
      {apart.map((layer) => (
        <Mirror
          key={layer.id}
          player={player}
          viewport={viewport}
          label={layer.label}
          draw={(painter) => drawAlone(painter, comparison, layer)}
          onPick={(at) => comparison.pick(at, layer)}
        >
          <span class="best-caption" style={{ color: layer.colour }}>
            {[layer.label, whyNoVote(layer, player.frame)?.toLowerCase()].filter(Boolean).join(": ")}
          </span>
        </Mirror>
      ))}
    </div>
  );
}
