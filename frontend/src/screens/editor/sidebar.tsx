import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "../../ui/icons";
import { ProposalsPanel } from "./assist/panel";
import { AttributesPanel } from "./attributes-panel";
import { CommentsPanel } from "./comments/parts";
import { CoveragePanel } from "./coverage-panel";
import type { Editor, PanelProps } from "./editor";
import { EventsPanel } from "./events/panel";
import { FishList, QuickSpecies, SelectedFish } from "./fish-panels";
import { MaxNPanel } from "./maxn-panel";
import type { Recording, RecordingProps } from "./recording/recording";
import { percentOf } from "./words";

export function ComparePanel({ editor }: PanelProps) {
  const { overlays, props, session } = editor;
  const share = (shared: boolean) =>
    session.share(shared).catch(() => editor.say("Sharing could not be changed. Try again in a moment."));
  return (
    <div class="editor-form">
      <p class="muted">
        {props.others.length
          ? "Lay shared work over this, in dashed white."
          : "Nobody has shared their work on this footage. When someone does, you can lay it over this here."}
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
  /** Its title in an image set, if that differs. */
  setTitle?: string;
  Body: ComponentType<RecordingProps>;
  /** A figure beside the title, which shows even when the panel is folded. */
  figure?: (editor: Editor, recording: Recording) => string;
  alwaysOpen?: boolean;
  shown?: (editor: Editor) => boolean;
}

/** Top to bottom. */
const PANELS: Panel[] = [
  {
    id: "attributes",
    title: "Attributes",
    Body: AttributesPanel,
    alwaysOpen: true,
    shown: ({ props }) => props.attributes.length > 0,
  },
  {
    id: "proposals",
    title: "Proposals",
    Body: ProposalsPanel,
    alwaysOpen: true,
    figure: ({ review }) =>
      review.detector.proposals.all.length ? `${review.open.length.toLocaleString("en")} left` : "",
    // Someone who counts needs the room for species.
    shown: ({ review: { detector }, tools }) =>
      !tools.isCounting && (detector.offer?.allowed ?? Boolean(detector.problem)),
  },
  { id: "species", title: "Species", Body: QuickSpecies, shown: ({ editable }) => editable },
  {
    id: "fish",
    title: "Fish",
    Body: FishList,
    alwaysOpen: true,
    figure: ({ store, session, describing }) =>
      `${describing.filter ? `${describing.tracks.length.toLocaleString("en")}/` : ""}${store.tracks().length.toLocaleString("en")}${session.loading ? "…" : ""}`,
  },
  { id: "maxn", title: "MaxN", Body: MaxNPanel, shown: ({ player }) => player.linked },
  {
    id: "events",
    title: "Events",
    Body: EventsPanel,
    figure: ({ marker }) => String(marker.all.length || ""),
    shown: ({ player }) => player.linked,
  },
  {
    id: "comments",
    title: "Comments",
    Body: CommentsPanel,
    figure: (_, { commenting: { open } }) => (open.length ? `${open.length} open` : ""),
  },
  {
    id: "coverage",
    title: "Frames looked at",
    setTitle: "Pictures labelled",
    Body: CoveragePanel,
    figure: (_, { coverage, length }) => percentOf(coverage, length),
  },
  { id: "compare", title: "Compare and share", Body: ComparePanel, shown: ({ props }) => !props.task },
];

export function Sidebar(props: RecordingProps) {
  const { editor, recording } = props;
  // The fish list takes what room is left, so one other panel is open at a time.
  const [open, setOpen] = useState<string | null>("species");
  const choosing = editor.range !== null;
  useEffect(() => void (choosing && setOpen("coverage")), [choosing]);
  const marking = editor.marker.from !== null || editor.marker.draft !== null;
  useEffect(() => void (marking && setOpen("events")), [marking]);
  const reading = recording.commenting.shown !== null;
  useEffect(() => void (reading && setOpen("comments")), [reading]);
  return (
    <aside class="editor-sidebar">
      <SelectedFish {...props} />
      {PANELS.filter(({ shown }) => shown?.(editor) ?? true).map(
        ({ id, Body, figure, alwaysOpen, ...panel }) => {
          const title = (!editor.player.linked && panel.setTitle) || panel.title;
          const folds = !alwaysOpen;
          const heading = (
            <>
              {title} <span class="muted">{figure?.(editor, recording)}</span>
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
