import type { Command } from "../../ui/commands";
import { counted } from "../../ui/words";
import type { Crowd, Method } from "./crowd";
import { describeStrength } from "./drawing";

export function Sidebar({ crowd, frame, toggles }: { crowd: Crowd; frame: number; toggles: Command[] }) {
  const { methods, method: projects, threshold } = crowd.props;
  const explanations: Record<Method, string> = {
    default: "Pools clicks along each fish's path, and allows for each player's lag.",
    paper: `K-means on each frame alone. Every cluster needs r_c > ${threshold}, so at most two pass.`,
    dbscan: "Dense spots of clicks on each frame alone.",
  };
  const clusters = crowd.found("cluster", frame);
  const taps = crowd.clicks(frame, crowd.near).filter(({ trail }) => !trail);
  return (
    <aside class="best-sidebar">
      <section aria-label="Show">
        <h2>Show</h2>
        {toggles.map(({ id, label, keys, active, run }) => (
          <label key={id} class="best-row">
            <input type="checkbox" checked={active?.()} onChange={() => run({ key: "", held: false })} />
            <span class="grow">{label}</span>
            <kbd>{keys?.[0]}</kbd>
          </label>
        ))}
        <p class="heatmap-scale muted">
          Few <span /> Many clicks
        </p>
      </section>
      <section aria-label="Method">
        <h2>Cluster by</h2>
        {methods.map(([value, label]) => (
          <label key={value} class="best-row">
            <input
              type="radio"
              name="method"
              checked={crowd.method === value}
              onChange={() => crowd.choose(value)}
            />
            {label}
            {value === projects && <span class="muted">(this project's)</span>}
          </label>
        ))}
        <p class="muted">{explanations[crowd.method]}</p>
        {crowd.method !== projects && (
          <p class="muted">For comparison only: the tracks stay the project's.</p>
        )}
      </section>
      <section aria-label="This frame">
        <h2>This frame</h2>
        <p>Watched by {counted(crowd.watchers(frame), "player")}</p>
        {crowd.isLoaded(frame) ? (
          <>
            <p>{`${counted(taps.length, "click")} on or near it, ${counted(clusters.length, "cluster")}`}</p>
            <ul>
              {clusters.map((cluster) => (
                <li key={cluster.track} class="best-row">
                  <span class="grow muted">{`at ${Math.round(cluster.box.x)}, ${Math.round(cluster.box.y)}`}</span>
                  {describeStrength(crowd, cluster)}
                </li>
              ))}
            </ul>
          </>
        ) : (
          <p class="muted">Clustering…</p>
        )}
      </section>
    </aside>
  );
}
