import { detailsText } from "../../compare/details";
import { LineSample, UNNAMED } from "../../compare/people";
import { frameNoun } from "../../player";
import { ChoiceButton, EditPanel, RulingRow } from "../../rulings/parts";
import { framesOf, verdictOf } from "../../rulings/words";
import { type Command, commandById } from "../../ui/commands";
import { VirtualList } from "../../ui/virtual-list";
import { counted } from "../../ui/words";
import { answerCommands } from "./commands";
import { strokeOf } from "./drawing";
import { ASKED, answerOf, describeOpinions } from "./question";
import type { DisputeReview } from "./review";
import type { Dispute, Version } from "./server";

interface Props {
  review: DisputeReview;
  commands: Command[];
}

const ROW_HEIGHT = 38;

export function Sidebar({ review, commands }: Props) {
  const { current, disputes, correction } = review;
  const { all } = review.rulings;
  return (
    <aside class="best-sidebar review-sidebar">
      {correction && <EditPanel bench={review} commands={commands} />}
      {current && !correction && <Question review={review} commands={commands} dispute={current} />}
      {current && !review.addition && <Versions review={review} />}
      {!current && !correction && disputes && <End review={review} commands={commands} />}
      {!disputes && <section class="muted">Loading the disputes…</section>}
      <section aria-label="Rulings" class="review-rulings">
        <h2>Rulings ({all.length})</h2>
        {!all.length && <p class="muted">None yet. They are listed here, and each can be taken back.</p>}
        <VirtualList
          items={all}
          rowHeight={ROW_HEIGHT}
          reveal={-1}
          row={(entry) => <RulingRow key={entry.id} bench={review} entry={entry} />}
        />
      </section>
    </aside>
  );
}

function Question({ review, commands, dispute }: Props & { dispute: Dispute }) {
  const { species, evidence } = review;
  const ruling = review.rulingOn(dispute);
  const keep = `Keep the vote: ${answerOf(dispute, evidence?.fused, review.props.attributes) ?? "…"}`;
  const accept = {
    count: keep,
    occlusion: keep,
    attributes: keep,
    presence: "Yes, a fish",
    species: dispute.taxon === null ? "Keep it unnamed" : `Keep ${species.nameOf(dispute.taxon)}`,
    shape: "Keep the merged shape",
    identity: "Keep the merged track",
  };
  const choice = (id: string, label?: string) => (
    <ChoiceButton command={commandById(commands, id)}>{label}</ChoiceButton>
  );
  return (
    <section aria-label="Dispute" data-kind={dispute.kind}>
      <div aria-live="polite" class="review-question">
        <h2>{ASKED[dispute.kind]}</h2>
        <p>
          {evidence
            ? describeOpinions(
                dispute,
                evidence.versions,
                (id) => species.nameOf(id),
                review.props.attributes,
              )
            : "…"}
        </p>
        {ruling ? (
          <p class="review-settled">
            Settled by {ruling.expert}. {verdictOf(ruling, species)}. A new ruling overrides it.
          </p>
        ) : (
          <p class="muted">
            On {framesOf(dispute, review.player.video)}.
            {dispute.kind === "presence" && ` The vote ${dispute.kept ? "kept" : "dropped"} it.`}{" "}
            {dispute.decides_maxn && <span class="badge warn">Decides a MaxN</span>}
          </p>
        )}
      </div>
      {choice("accept", accept[dispute.kind])}
      {choice("reject", "Not a fish")}
      {answerCommands(review).map((command) => (
        <ChoiceButton key={command.id} command={command} />
      ))}
      {choice("details", dispute.kind === "count" ? "Another count…" : "Count and attributes…")}
      {choice("species", "Another species…")}
      {choice("edit")}
      {choice("add")}
    </section>
  );
}

function Versions({ review }: { review: DisputeReview }) {
  const { versions, alone, player } = review;
  const said = ({ marks, marked }: Version) => {
    const mark = marks.get(player.frame)?.[0];
    if (mark)
      return `✓ ${[detailsText(mark, review.props.attributes), mark.taxon ?? UNNAMED].filter(Boolean).join(", ")}`;
    return marked ? `– Not on this ${frameNoun(player.video)}` : "✗ Did not mark it";
  };
  return (
    <section aria-label="Versions">
      <h2>
        Show alone <kbd>A</kbd>
      </h2>
      {versions.map((version) => (
        <button
          key={version.ground_truth}
          type="button"
          class="tool best-fish"
          aria-pressed={alone === version.ground_truth}
          onClick={() => review.set({ alone: alone === version.ground_truth ? null : version.ground_truth })}
        >
          <LineSample {...strokeOf(review, version)} />
          <span class="truncate">{version.author}</span>
          <span class="grow truncate muted" title={said(version)}>
            {said(version)}
          </span>
        </button>
      ))}
    </section>
  );
}

function End({ review, commands }: Props) {
  const { open, disputes, gold, props } = review;
  const done = disputes?.length ? "Every dispute is settled" : "Nobody disagrees here";
  return (
    <section aria-label="End">
      <div aria-live="polite" class="review-question">
        <h2>{open.length ? `${counted(open.length, "dispute")} still open` : done}</h2>
        <p class="muted">
          The picture shows the best ground truth.{" "}
          {review.player.linked ? "Play it through" : "Look through the pictures"}, and if nothing is missing,
          mark it as gold.
        </p>
        {gold.map((stretch) => (
          <p key={stretch.id} class="review-settled">
            Gold: {framesOf(stretch, review.player.video)}
          </p>
        ))}
      </div>
      {open.length > 0 && <ChoiceButton command={commandById(commands, "skip")}>Go round again</ChoiceButton>}
      <ChoiceButton command={commandById(commands, "add")} />
      <ChoiceButton command={commandById(commands, "gold")} />
      {props.nextUrl ? (
        <ChoiceButton command={commandById(commands, "next-video")} />
      ) : (
        <p class="muted">No other video has an open dispute.</p>
      )}
    </section>
  );
}
