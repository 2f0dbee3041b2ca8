import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Lesson } from "./lesson";
import type { Quiz, Turn } from "./quiz";
import type { State } from "./server";

const OTHERS_KEY = "0";

interface ChoiceProps {
  quiz: Quiz;
  turn: Turn;
  card: number | null;
  hotkey: string;
  children: ComponentChildren;
}

function Choice({ quiz, turn: { choice, verdict }, card, hotkey, children }: ChoiceProps) {
  const support = verdict?.support.find((each) => each.card === card);
  const chosen = choice === card;
  return (
    <button
      type="button"
      class={card === null ? "quiz-card others" : "quiz-card"}
      disabled={choice !== undefined}
      aria-pressed={chosen}
      aria-keyshortcuts={hotkey}
      data-backed={verdict && Boolean(support)}
      onClick={() => quiz.choose(card)}
    >
      {children}
      {choice === undefined && <kbd class="for-keys">{hotkey}</kbd>}
      {chosen && <em>You</em>}
      {support && (
        <mark>
          ✓ {support.judges} of {verdict?.judges}
        </mark>
      )}
    </button>
  );
}

/** The query and its candidates. Once answered, they stay in view beside the lesson. */
export function Table({ quiz, state, turn }: { quiz: Quiz; state: State; turn: Turn }) {
  const { query, verdict } = turn;
  // With no judge yet, the lesson is the species that the player chose.
  const taught =
    verdict?.judges === 0 ? query.candidates.find(({ id }) => id === turn.choice) : verdict?.species;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      // Holding Enter would otherwise skip the lesson.
      if (event.repeat && event.key === "Enter") event.preventDefault();
      if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      // By position too, for keyboards whose digits need Shift.
      const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key;
      const card = query.candidates[Number(key) - 1];
      if (card || key === OTHERS_KEY) void quiz.choose(card?.id ?? null);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [quiz, query]);
  return (
    <div class="quiz" data-answered={Boolean(verdict)}>
      <header>
        <h1>
          Fish {query.number} of {state.total}
        </h1>
        <p>
          <b key={state.score}>{state.score}</b> {state.score === 1 ? "point" : "points"}
        </p>
        <progress value={state.answered} max={state.total} aria-label="Fish answered" />
      </header>
      <div class="quiz-stage">
        <figure key={query.id}>
          <img src={quiz.pictures.source(query.picture)} alt="The mystery fish" />
          <figcaption class="truncate">{verdict ? "Mystery fish" : "Which species is this?"}</figcaption>
        </figure>
        {taught && (
          <figure class="known">
            <img src={quiz.pictures.source(taught.picture)} alt={taught.name} />
            <figcaption class="truncate">{taught.common_name || taught.name}</figcaption>
          </figure>
        )}
      </div>
      <div class="quiz-cards" key={query.id}>
        {query.candidates.map((card, order) => (
          <Choice key={card.id} quiz={quiz} turn={turn} card={card.id} hotkey={String(order + 1)}>
            <img src={quiz.pictures.source(card.picture)} alt="" />
            <span>{card.common_name || card.name}</span>
          </Choice>
        ))}
        <Choice quiz={quiz} turn={turn} card={null} hotkey={OTHERS_KEY}>
          <b>Others</b>
          <small>None of these</small>
        </Choice>
      </div>
      <footer aria-live="polite">
        {verdict && <Lesson quiz={quiz} turn={turn} verdict={verdict} last={state.queries.length === 0} />}
      </footer>
    </div>
  );
}
