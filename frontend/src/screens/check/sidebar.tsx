import { useLayoutEffect, useRef } from "preact/hooks";
import { fishIn } from "../../compare/details";
import { countByStage, type ShownFish } from "../../correcting/fish";
import { ChosenFish } from "../../correcting/parts";
import { ChoiceButton } from "../../rulings/parts";
import { type Command, commandById } from "../../ui/commands";
import { Icon, type IconName } from "../../ui/icons";
import { capitalised, counted } from "../../ui/words";
import { type FrameStatus, isVouched, type SampleCheck } from "./checking";
import { frameId, type MaxNFrame } from "./server";

interface Props {
  check: SampleCheck;
  commands: Command[];
}

const STATUS_ICONS: Partial<Record<FrameStatus, IconName>> = {
  confirmed: "check",
  corrected: "check",
  merging: "clock",
  "changed since": "warning",
  "sent back": "back",
};

const OWN_COUNT = "You counted these fish yourself. A check takes a second person: ask another expert.";
const OWN_IMPORT =
  "These fish were imported under your name, so they are your own count, and another expert must check them. " +
  "If somebody else counted them, delete that work on the video's page, and import it under their name.";

function statusText(check: SampleCheck, frame: MaxNFrame): string {
  const [status, checker] = [check.statusOf(frame), check.checkerOf(frame)];
  if (status === "merging") return "Corrections are being merged";
  if (check.hasDraft(frame)) return "Corrections not confirmed yet";
  if (status === "open") return frame.own_work ? "Under your name" : "Not checked";
  if (check.hasComeBack(frame)) return status === "changed since" ? "Back, changed" : "Back for checking";
  return status === "changed since"
    ? `Changed since ${checker} checked it`
    : `${capitalised(status)} by ${checker}`;
}

const valuesText = ({ values }: MaxNFrame): string =>
  values.map(({ stage, maxn }) => `${stage ?? "MaxN"} ${maxn}`).join(", ");

export function whoMarked({ marks = [] }: ShownFish): string {
  const named = marks.map(({ author, number }) =>
    number ? `${author}’s fish ${number}` : `${author}’s fish`,
  );
  return named.join(", ") || "Added by an expert";
}

function Question({ check, commands, frame }: Props & { frame: MaxNFrame }) {
  const [before, now] = [fishIn(frame.fish), fishIn(check.counted)];
  const { stages } = check.props;
  const order = (stage: string) => stages.findIndex(({ value }) => value === stage) >>> 0; // unknown ones last
  const byStage = [...countByStage(check.counted)].sort(([a], [b]) => order(a) - order(b));
  return (
    <section class="check-question" aria-label="This frame">
      <h2>
        <b>{now}</b> <i>{check.species.nameOf(frame.taxon)}</i>
        {now !== before && <small> (was {before})</small>}
      </h2>
      {stages.length > 0 && (
        <p class="check-stages">
          {byStage.map(([stage, count]) => (
            <span key={stage} style={{ color: check.stageColour(stage) }}>
              {count} {stage ? check.stageLabel(stage) : "with no stage"}
            </span>
          ))}
        </p>
      )}
      <p class="muted wrap">
        At {frame.time}
        {check.videos.size > 1 && `, in ${check.videos.get(frame.video)?.name}`}. {statusText(check, frame)}.
      </p>
      {frame.thread.map(({ author, text }) => (
        <p key={`${author} ${text}`} class="check-said wrap">
          <strong>{author}:</strong> {text}
        </p>
      ))}
      {frame.own_work && <p class="best-doubt">{frame.own_import ? OWN_IMPORT : OWN_COUNT}</p>}
      <ChoiceButton command={commandById(commands, "confirm")}>
        {check.hasDraft(frame) ? `Correct to ${now}` : "Confirm"}
      </ChoiceButton>
      <ChoiceButton command={commandById(commands, "send-back")} />
    </section>
  );
}

function FrameList({ check }: { check: SampleCheck }) {
  const list = useRef<HTMLUListElement>(null);
  const inHand = check.current && frameId(check.current);
  useLayoutEffect(() => {
    // Only the list scrolls. On a phone, scrollIntoView would take the answers out of sight.
    const row = list.current?.querySelector<HTMLElement>("[aria-current]");
    if (row && list.current) list.current.scrollTop = row.offsetTop - list.current.clientHeight / 3;
  }, [inHand]);
  return (
    <section class="check-frames" aria-label="MaxN frames">
      <h2>MaxN frames</h2>
      <ul ref={list}>
        {check.frames?.map((frame) => {
          const status = check.statusOf(frame);
          const icon = STATUS_ICONS[status];
          return (
            <li key={frameId(frame)} class="ruling-row">
              <button
                type="button"
                class="tool grow"
                aria-current={frameId(frame) === inHand || undefined}
                onClick={() => check.visit(frame)}
              >
                <span class="truncate">
                  <i>{check.species.nameOf(frame.taxon)}</i>: {valuesText(frame)}
                </span>
                <small class="truncate">
                  {frame.time} · {statusText(check, frame)}
                </small>
              </button>
              <span class={isVouched(status) ? "check-vouched" : "best-doubt"}>
                {icon && <Icon name={icon} />}
              </span>
            </li>
          );
        })}
      </ul>
      {check.withoutFootage > 0 && (
        <p class="muted">Left out: {counted(check.withoutFootage, "frame")} with no footage.</p>
      )}
    </section>
  );
}

export function Sidebar({ check, commands, frame }: Props & { frame: MaxNFrame }) {
  const mayCheck = check.frames?.some(({ own_work }) => !own_work);
  const isSettled = !check.merging && !check.frames?.some((each) => check.statusOf(each) === "merging");
  return (
    <aside class="best-sidebar check-sidebar">
      {mayCheck && isSettled && !check.open.length && (
        <section class="check-vouched" role="status">
          Nothing is left for you to check. <a href={check.props.backUrl}>See the results</a>
        </section>
      )}
      <Question check={check} commands={commands} frame={frame} />
      <ChosenFish
        work={check}
        commands={commands}
        describe={(fish) => (fish.added ? "Added by you" : whoMarked(fish))}
      >
        {check.subject && check.subject.taxon !== frame.taxon && (
          <ChoiceButton command={commandById(commands, "same-species")} />
        )}
        <ChoiceButton command={commandById(commands, "species")} />
      </ChosenFish>
      <FrameList check={check} />
    </aside>
  );
}
