import { BigButton } from "../../games/controls";
import { MOST_POINTS, type Quiz, type Turn } from "./quiz";
import type { Verdict } from "./server";

function headline({ points, judges, by_experts }: Verdict, run: number): string {
  if (!judges) return "You are the first!";
  if (points === MOST_POINTS) return run > 2 ? `${run} in a row!` : "Spot on!";
  if (points) return by_experts ? "Some experts agree" : "Some players agree";
  return by_experts ? "Not this time" : "Players disagree";
}

function Species({ turn, verdict }: { turn: Turn; verdict: Verdict }) {
  const { species, judges, by_experts, also } = verdict;
  const who = by_experts ? ["An expert says", "Experts say"] : ["Another player says", "Other players say"];
  const says = who[judges === 1 ? 0 : 1];
  if (!judges) return <p>Nobody had named this fish. Your answer helps to decide.</p>;
  if (!species) return <p>{says} it is none of these.</p>;
  const offered = turn.query.candidates.some(({ id }) => id === species.id);
  return (
    <p>
      {says} <b>{species.common_name}</b> <i>{species.name}</i>
      {species.family && `, family ${species.family}`}
      {also.length > 0 && <>, or {also.length === 1 ? <i>{also[0]}</i> : `one of ${also.length} others`}</>}.
      {!offered && " It was not on offer."}
    </p>
  );
}

/** What an answer earned, and which species the fish is. */
export function Lesson(props: { quiz: Quiz; turn: Turn; verdict: Verdict; last: boolean }) {
  const { quiz, turn, verdict, last } = props;
  return (
    <>
      <div>
        <h2>
          <b data-points={verdict.points}>+{verdict.points}</b> {headline(verdict, quiz.run)}
        </h2>
        <Species turn={turn} verdict={verdict} />
      </div>
      <BigButton onPress={() => quiz.next()}>{last ? "Finish" : "Next fish"}</BigButton>
    </>
  );
}
