import { ChoiceButton } from "../../rulings/parts";
import { type Command, commandById } from "../../ui/commands";
import { Field, TextField } from "../../ui/field";
import { counted } from "../../ui/words";
import { measurePeak } from "./commands";
import type { Entry } from "./ledger";
import type { Measuring } from "./measuring";
import type { Figures } from "./server";

interface Props {
  work: Measuring;
  commands: Command[];
}

const MOST_MM = 100_000;

const inMm = (mm: number | null | undefined, decimals = 0): string =>
  typeof mm === "number" ? `${mm.toLocaleString("en", { maximumFractionDigits: decimals })} mm` : "–";

export function lengthInWords({ stored }: Entry): string {
  if (!stored) return "Saving…";
  const { length_mm, fault } = stored.figures;
  return length_mm === null ? (fault ? "Rejected" : "3D point") : inMm(length_mm) + (fault && ", rejected");
}

function instruction(work: Measuring): string {
  const { draft, isStereo, subject } = work;
  const side = work.props.isLeft ? "right" : "left";
  if (work.frame === null) return "Pause where a fish is straight, and side on.";
  if (draft && draft.frame !== work.frame) return `These points are on frame ${draft.frame}.`;
  if (!draft && work.walk && work.unmeasuredFrom(0) < 0) return "Each of these fish has a length.";
  if (work.isProposing) return "Looking for the fish…";
  if (draft && work.missing === "distance") return "Type the known distance.";
  if (draft && !work.missing)
    return draft.proposed.length
      ? "Check the dashed points. Drag any that is off."
      : "Drag a point to correct it.";
  return [
    subject ? "Click the snout of the marked fish." : "Click a fish's snout.",
    "Click its tail.",
    isStereo
      ? `Click its snout in the ${side} view, on the solid line.`
      : "Click one laser dot, or one end of the scale.",
    isStereo ? `Click its tail in the ${side} view, on the dashed line.` : "Click the other.",
  ][draft?.points.length ?? 0] as string;
}

function FigureList({ figures, isStereo }: { figures: Figures | null | undefined; isStereo: boolean }) {
  const cell = (name: string, value: string) => (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  );
  return (
    <div role="status">
      <p class="measure-length">
        <b>{inMm(figures?.length_mm, 1)}</b> {!isStereo && <span class="badge">One camera</span>}
      </p>
      <dl class="measure-figures">
        {isStereo && cell("Range", inMm(figures?.range_mm))}
        {isStereo && cell("RMS", inMm(figures?.rms_mm, 1))}
        {cell("Precision", inMm(figures?.precision_mm, 1))}
      </dl>
      {figures?.fault && <p class="best-doubt">Rejected: {figures.fault}</p>}
    </div>
  );
}

function InHand({ work, commands }: Props) {
  const { draft, entry, species, subject } = work;
  const stored = entry?.stored;
  const isSaved = stored && !draft?.proposed.length;
  const { taxon } = (stored ? entry.clicks : draft) ?? subject ?? work;
  const choice = (id: string) => <ChoiceButton command={commandById(commands, id)} />;
  return (
    <section aria-label="This fish">
      <p class="measure-instruction" role="status">
        {stored && !draft ? `Measured by ${stored.author}.` : instruction(work)}
      </p>
      <FigureList
        figures={isSaved ? stored.figures : draft?.figures}
        isStereo={stored ? stored.method !== "scale" : work.isStereo}
      />
      {isSaved && stored.merged_from > 1 && (
        <p class={stored.merged.fault ? "best-doubt" : "muted"}>
          From {stored.merged_from} measurements: {stored.merged.fault || inMm(stored.merged.length_mm, 1)}
        </p>
      )}
      <ChoiceButton command={{ ...commandById(commands, "species"), enabled: () => !work.viewed }}>
        <i>{species.nameOf(taxon)}</i>
      </ChoiceButton>
      {isSaved && draft?.named && draft.taxon !== taxon && (
        <p class="best-doubt">Its species is that of its mark, or of most people.</p>
      )}
      {draft && (
        <>
          {choice("accept")}
          {choice("remove")}
          <div class="best-row muted">
            <span class="grow">Fish of this size</span>
            <Field
              label="Fish of this size"
              value={draft.number}
              onEnter={(number) => number > 0 && work.describe({ number })}
            />
          </div>
        </>
      )}
      {stored && work.props.isJudge && (!draft || stored.is_rejected) && (
        <button type="button" class="small" onClick={() => work.ledger.reject(stored)}>
          {stored.is_rejected ? "Take the rejection back" : "Reject it"}
        </button>
      )}
    </section>
  );
}

function KnownDistance({ work }: { work: Measuring }) {
  const take = (typed: string) => {
    const mm = Number(
      typed
        .replace(/mm/i, "")
        .replace(/,(?=\d{3}\b)/, "")
        .replace(",", "."),
    );
    if (mm >= 0.1 && mm <= MOST_MM) work.setKnownDistance(mm);
    else work.set({ notice: "Give the known distance in millimetres, such as 100." });
  };
  return (
    <section aria-label="Known distance">
      <div class="best-row">
        <label class="grow" for="known-distance">
          Known distance (mm)
        </label>
        <TextField
          id="known-distance"
          class="number-field"
          inputMode="decimal"
          value={String(work.knownMm ?? "")}
          onEnter={take}
        />
      </div>
      <label class="best-row">
        <input
          type="checkbox"
          checked={work.keepsScale}
          onChange={() => work.set({ keepsScale: !work.keepsScale })}
        />
        The scale stays in one place
      </label>
      <p class="muted">It must be as far from the camera as the fish is.</p>
    </section>
  );
}

function Row(props: { name: string; detail: string; pressed: boolean; onClick: () => void }) {
  return (
    <li class="best-row">
      <button type="button" class="tool best-fish" aria-pressed={props.pressed} onClick={props.onClick}>
        <i class="grow truncate">{props.name}</i>
        <span>{props.detail}</span>
      </button>
    </li>
  );
}

/** The marked fish that are being walked through or are on this frame, and this frame's other lengths. */
function FishList({ work }: { work: Measuring }) {
  const { walk, species, entry } = work;
  const frame = walk?.frame ?? work.frame;
  if (frame === null) return null;
  const fish = walk?.fish ?? work.factsOf(frame)?.fish ?? [];
  const lengths = fish.map((each) => work.lengthsOf(each, frame));
  const idOf = (each?: Entry) => each?.key || each?.stored?.id;
  const shown = lengths.map((own) => own.find(({ key }) => key) ?? own[0]);
  const listed = new Set(shown.map((each) => each?.key).filter(Boolean));
  const others = work.ledger.entries.filter(
    ({ key, clicks }) => clicks.frame === work.frame && !listed.has(key),
  );
  if (!fish.length && !others.length) return null;
  return (
    <section aria-label="Fish on this frame">
      {fish.length > 0 && (
        <h2>
          {shown.filter(Boolean).length} of {counted(fish.length, "marked fish", "marked fish")} measured
        </h2>
      )}
      <ul>
        {fish.map(({ box, taxon, count }, at) => (
          <Row
            key={String(box)}
            name={`${at + 1}. ${species.nameOf(taxon)}${count > 1 ? ` ×${count}` : ""}`}
            detail={shown[at] ? lengthInWords(shown[at]) : ""}
            pressed={walk?.at === at}
            onClick={() => work.aimAt(frame, fish, at)}
          />
        ))}
      </ul>
      {others.length > 0 && <h2>{fish.length ? "Other lengths" : "Lengths"} on this frame</h2>}
      <ul>
        {others.map((each) => (
          <Row
            key={idOf(each)}
            name={species.nameOf(each.clicks.taxon) + (each.key ? "" : `, by ${each.stored?.author}`)}
            detail={lengthInWords(each)}
            pressed={idOf(each) === idOf(entry)}
            onClick={() => work.open(each)}
          />
        ))}
      </ul>
    </section>
  );
}

function Peaks({ work, commands }: Props) {
  const { props, walk, species } = work;
  return (
    <section aria-label="MaxN frames">
      <h2>MaxN frames</h2>
      {props.peaks.length ? (
        <ChoiceButton command={commandById(commands, "peak")} />
      ) : (
        <p class="muted">Count the fish first, and each species' MaxN frame is listed here.</p>
      )}
      <ul>
        {props.peaks.map((peak) => (
          <Row
            key={`${peak.period} ${peak.taxon}`}
            name={[peak.period, species.nameOf(peak.taxon)].filter(Boolean).join(": ")}
            detail={String(peak.maxn)}
            pressed={
              peak.video === props.video.id &&
              peak.frame === walk?.frame &&
              peak.taxon === walk.fish[0]?.taxon
            }
            onClick={() => measurePeak(work, peak)}
          />
        ))}
      </ul>
    </section>
  );
}

export function Sidebar({ work, commands }: Props) {
  return (
    <aside class="best-sidebar">
      <InHand work={work} commands={commands} />
      {!work.isStereo && <KnownDistance work={work} />}
      <FishList work={work} />
      {work.props.video.kind !== "set" && <Peaks work={work} commands={commands} />}
    </aside>
  );
}
