import { fishIn } from "../../compare/details";
import { ChosenFish } from "../../correcting/parts";
import { ChoiceButton } from "../../rulings/parts";
import { type Command, commandById, isEnabled } from "../../ui/commands";
import { counted } from "../../ui/words";
import { countBySpecies, type GuidedCount, maxNSoFar } from "./counting";
import type { GuidedFrame } from "./server";

interface Props {
  count: GuidedCount;
  commands: Command[];
}

const WHY_THIS_FRAME: Record<GuidedFrame["chosen_by"], string> = {
  machine: "The machine expects a peak here.",
  chance: "A random frame, to test the machine. Look closely.",
  person: "You chose this frame.",
};

/** With `here`, the fish on the frame in hand stand beside each MaxN. */
export function MaxNTable({ count, here }: { count: GuidedCount; here?: Map<number | null, number> }) {
  const { maxNs } = maxNSoFar(count.answered);
  const taxa = [...new Set([...maxNs.keys(), ...(here?.keys() ?? [])])];
  if (!taxa.length) return null;
  return (
    <table class="guided-maxn">
      <thead>
        <tr>
          <th>Species</th>
          {here && <th class="number">Here</th>}
          <th class="number">MaxN</th>
        </tr>
      </thead>
      <tbody>
        {taxa.map((taxon) => {
          const [now, maxN] = [here?.get(taxon) ?? 0, maxNs.get(taxon) ?? 0];
          return (
            <tr key={taxon}>
              <th scope="row">
                <span style={{ color: count.colourOf(taxon) }}>●</span> <i>{count.species.nameOf(taxon)}</i>
              </th>
              {here && (
                <td class={now > maxN ? "number check-vouched" : "number"}>
                  {now > maxN ? `↑ ${now}` : now}
                </td>
              )}
              <td class="number">{maxN}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function Question({ count, commands, frame }: Props & { frame: GuidedFrame }) {
  const [fish, unnamed] = [fishIn(count.fish), fishIn(count.unnamed)];
  const choice = (id: string, caption?: string) => (
    <ChoiceButton command={commandById(commands, id)}>{caption}</ChoiceButton>
  );
  const status = frame.skipped ? "You could not count it." : count.isAnswered(frame) ? "Counted." : "";
  return (
    <section class="check-question" aria-label="This frame">
      <h2>
        <b>{fish}</b> fish{unnamed > 0 && <small class="best-doubt"> ({unnamed} unnamed)</small>}
      </h2>
      <p class="muted wrap">
        At {frame.time}
        {count.videos.size > 1 && `, in ${count.videos.get(frame.video)?.name}`}.{" "}
        {status || WHY_THIS_FRAME[frame.chosen_by]}
      </p>
      {isEnabled(commandById(commands, "count-here"))
        ? choice("count-here")
        : choice("confirm", fish ? undefined : "There are no fish")}
      {choice("pass")}
    </section>
  );
}

function Naming({ count, commands }: Props) {
  const { subject, species } = count;
  const keyOf = (taxon: number) => commands.find(({ id }) => id === `name-${taxon}`)?.keys;
  const guesses = (subject?.guesses ?? []).filter((taxon) => !keyOf(taxon));
  const search = commandById(commands, "species");
  const guessCommand = (taxon: number): Command => ({
    ...{ ...search, id: `name-${taxon}`, label: species.nameOf(taxon), keys: undefined, icon: undefined },
    run: () => count.name(taxon),
  });
  return (
    <>
      <div class="guided-names">
        {[...commands.filter(({ id }) => id.startsWith("name-")), ...guesses.map(guessCommand)].map(
          (command) => (
            <ChoiceButton key={command.id} command={command} />
          ),
        )}
      </div>
      <ChoiceButton command={search} />
      <p class="muted">
        {!species.all.length ? (
          <span>
            The project has no species yet. An admin adds them under{" "}
            <a href={count.props.speciesUrl}>Species</a>.
          </span>
        ) : (
          <span class="truncate">
            A click adds: <i>{species.nameOf(count.speciesOfAdded)}</i>
          </span>
        )}
      </p>
    </>
  );
}

function stoppingAdvice(count: GuidedCount): string {
  const { state, answered } = count;
  const owed = `${counted(state?.random_owed ?? 0, "random frame")} left to finish.`;
  if (count.isStopping) return owed;
  if (!state?.chosen) return `The machine sees fish on no ${answered.length ? "other " : ""}frame. ${owed}`;
  const { unchangedFor } = maxNSoFar(answered);
  if (unchangedFor) return `No MaxN has risen for ${counted(unchangedFor, "frame")}.`;
  return answered.length ? "The last frame raised a MaxN." : "Stop once the MaxN values no longer rise.";
}

export function Sidebar({ count, commands, frame }: Props & { frame: GuidedFrame }) {
  return (
    <aside class="best-sidebar check-sidebar">
      <Question count={count} commands={commands} frame={frame} />
      <ChosenFish work={count} commands={commands} describe={({ taxon }) => count.species.nameOf(taxon)}>
        <Naming count={count} commands={commands} />
      </ChosenFish>
      <section aria-label="MaxN so far">
        <p class="muted" role="status">
          {stoppingAdvice(count)}
        </p>
        {count.isStopping ? (
          <button type="button" class="small" onClick={() => count.goOn()}>
            Keep counting
          </button>
        ) : (
          <ChoiceButton command={commandById(commands, "stop")} />
        )}
        <MaxNTable count={count} here={countBySpecies(count.fish)} />
      </section>
    </aside>
  );
}
