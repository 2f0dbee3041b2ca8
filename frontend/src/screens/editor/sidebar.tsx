import type { ComponentType } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { frameTotal, intersect, type Range } from "../../model";
import { findPeaks, type Peak } from "../../model/maxn";
import { formatTime } from "../../player";
import { Icon } from "../../ui/icons";
import { ProposalsPanel } from "./assist/panel";
import { CoveragePanel } from "./coverage-panel";
import type { Editor, PanelProps } from "./editor";
import { EventsPanel } from "./events/panel";
import { FishList, QuickSpecies, SelectedFish } from "./fish-panels";
import { frameSpan, percentOf } from "./words";

export function MaxNPanel({ editor }: PanelProps) {
  const { store, player, species, props } = editor;
  const start = Math.max(props.analysed[0], player.bounds.start);
  const stop = Math.min(props.analysed[1] ?? Infinity, player.bounds.stop);
  const range: Range = [start, stop];
  const tracks = store.tracks();
  const found = useMemo(() => findPeaks(tracks, [start, stop]), [tracks, start, stop]);
  if (start >= stop) return <p class="editor-empty">These frames are outside the analysed period.</p>;
  const partial = frameTotal(intersect(store.coverage, [range])) < stop - start;
  const here = store.objectsAt(editor.frame);
  const time = (frame: number) => formatTime(player.timeOf(frame));
  const row = ({ taxon, maxn, frame, first }: Peak) => (
    <button
      key={String(taxon)}
      type="button"
      class="tool"
      title={`Go to this frame. First seen at ${time(first)}.`}
      onClick={() => player.goTo(frame)}
    >
      <img loading="lazy" alt="" src={`/api/videos/${props.video.id}/frames/${frame}/`} />
      <span>
        <i>{species.nameOf(taxon)}</i>
        <span class="muted">
          frame {frame} · {time(frame)}
        </span>
      </span>
      <span>
        <b>
          {partial && "≥"}
          {maxn}
        </b>
        <span class="muted">
          {here.reduce((sum, { track, count }) => sum + (track.taxon === taxon ? count : 0), 0)} now
        </span>
      </span>
    </button>
  );
  return (
    <>
      <div class="editor-maxn">{found.map(row)}</div>
      <p class="editor-empty">
        {found.length ? "The most of each species on one frame" : "Mark a fish to see the most on one frame"}
        {stop - start < store.frameCount && `, within frames ${frameSpan(start, stop - 1)}`}.
        {partial && found.length > 0 && " ≥: some frames have not been looked at."}
      </p>
    </>
  );
}

export function ComparePanel({ editor }: PanelProps) {
  const { overlays, props, session } = editor;
  const share = (shared: boolean) =>
    session.share(shared).catch(() => editor.say("Sharing could not be changed. Try again in a moment."));
  return (
    <div class="editor-form">
      <p class="muted">
        {props.others.length
          ? "Lay shared work over this, in dashed white."
          : "Nobody has shared their work on this video. When someone does, you can lay it over this here."}
      </p>
      {props.others.map((other) => (
        <label key={other.id}>
          <input type="checkbox" checked={overlays.has(other.id)} onChange={() => overlays.toggle(other)} />
          {other.label}
        </label>
      ))}
      {editor.editable && (
        <label>
          <input
            type="checkbox"
            checked={session.shared}
            onChange={({ currentTarget }) => share(currentTarget.checked)}
          />
          Let others see my work
        </label>
      )}
    </div>
  );
}

interface Panel {
  id: string;
  title: string;
  Body: ComponentType<PanelProps>;
  /** A figure beside the title, which shows even when the panel is folded. */
  figure?: (editor: Editor) => string;
  alwaysOpen?: boolean;
  shown?: (editor: Editor) => boolean;
}

/** Top to bottom. */
const PANELS: Panel[] = [
  {
    id: "proposals",
    title: "Proposals",
    Body: ProposalsPanel,
    alwaysOpen: true,
    figure: ({ review }) =>
      review.detector.proposals.all.length ? `${review.open.length.toLocaleString("en")} left` : "",
    shown: ({ review: { detector } }) => detector.offer?.allowed ?? Boolean(detector.problem),
  },
  { id: "species", title: "Species", Body: QuickSpecies, shown: ({ editable }) => editable },
  {
    id: "fish",
    title: "Fish",
    Body: FishList,
    alwaysOpen: true,
    figure: ({ store, session }) =>
      `${store.tracks().length.toLocaleString("en")}${session.loading ? "…" : ""}`,
  },
  { id: "maxn", title: "MaxN", Body: MaxNPanel },
  {
    id: "events",
    title: "Events",
    Body: EventsPanel,
    figure: ({ marker }) => String(marker.all.length || ""),
  },
  {
    id: "coverage",
    title: "Frames looked at",
    Body: CoveragePanel,
    figure: ({ store, player: { bounds } }) => percentOf(store.coverage, bounds.stop - bounds.start),
  },
  { id: "compare", title: "Compare and share", Body: ComparePanel, shown: ({ props }) => !props.task },
];

export function Sidebar(props: PanelProps) {
  const { editor } = props;
  // The fish list takes what room is left, so one other panel is open at a time.
  const [open, setOpen] = useState<string | null>("species");
  const choosing = editor.range !== null;
  useEffect(() => void (choosing && setOpen("coverage")), [choosing]);
  const marking = editor.marker.from !== null || editor.marker.draft !== null;
  useEffect(() => void (marking && setOpen("events")), [marking]);
  return (
    <aside class="editor-sidebar">
      <SelectedFish {...props} />
      {PANELS.filter(({ shown }) => shown?.(editor) ?? true).map(
        ({ id, title, Body, figure, alwaysOpen }) => {
          const folds = !alwaysOpen;
          const heading = (
            <>
              {title} <span class="muted">{figure?.(editor)}</span>
            </>
          );
          return (
            <section key={id} class="editor-panel" data-panel={id} aria-label={title}>
              <h2>
                {folds ? (
                  <button
                    type="button"
                    aria-expanded={open === id}
                    onClick={() => setOpen(open === id ? null : id)}
                  >
                    {heading}
                    <Icon name="next" />
                  </button>
                ) : (
                  <span>{heading}</span>
                )}
              </h2>
              {(!folds || open === id) && <Body {...props} />}
            </section>
          );
        },
      )}
    </aside>
  );
}
