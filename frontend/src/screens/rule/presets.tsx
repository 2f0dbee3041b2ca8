import { useState } from "preact/hooks";
import { api, reasonOf, unwrap } from "../../api/client";
import { Dialog } from "../../ui/dialog";
import { ChoiceField } from "./fields";
import type { RuleProps, SampleFinder } from "./finder";
import { meaningOf, querySignature, type Rule, suggestedLabel } from "./query";

/** Chooses a named rule, keeps the present one under a name, and says what it means for its species. */
export function PresetBar({ finder, project, presetsUrl, ...given }: { finder: SampleFinder } & RuleProps) {
  const [presets, setPresets] = useState(given.presets);
  const [chosen, setChosen] = useState(presets.rules.find(({ name }) => name === given.preset));
  const [name, setName] = useState<string | null>(null);
  const [error, setError] = useState("");
  const { query } = finder;
  const same = presets.rules.filter(
    ({ rule }) => querySignature({ ...query, rule: rule as Rule }) === querySignature(query),
  );
  const current = same.find((each) => each.name === chosen?.name) ?? same[0];
  const meaning = meaningOf(query.rule, presets);

  const choose = (wanted: string) => {
    const preset = presets.rules.find((each) => each.name === wanted);
    setChosen(preset);
    if (preset) void finder.ask({ rule: preset.rule as Rule });
  };
  const ask = () => {
    // A changed preset keeps its name, unless it is now about other fish.
    const label = suggestedLabel(query.rule);
    setName(chosen && suggestedLabel(chosen.rule as Rule) === label ? chosen.name : label);
    setError("");
  };
  const keep = (event: Event) => {
    event.preventDefault();
    const request = {
      params: { path: { project_id: project } },
      body: { name: name ?? "", rule: query.rule },
    };
    unwrap(api.POST("/api/projects/{project_id}/behaviour/presets/", request)).then(
      (stored) => {
        setPresets(stored);
        setChosen(request.body);
        setName(null);
      },
      (refusal) => setError(reasonOf(refusal)),
    );
  };
  const replaces = presets.rules.some((each) => each.name.toLowerCase() === name?.trim().toLowerCase());
  return (
    <>
      <div class="row rule-presets">
        <ChoiceField
          label="Preset"
          value={current?.name ?? ""}
          options={[["", "Start from a preset…"], ...presets.rules.map(({ name }) => [name, name] as const)]}
          onChange={choose}
        />
        <button type="button" class="small" onClick={ask}>
          Keep as preset
        </button>
      </div>
      {meaning && (
        <p class="muted">
          For this species, {query.rule.kind === "pair" ? "pairing" : "solitary"} means: <b>{meaning}</b>.{" "}
          <a href={`${presetsUrl}#meanings`}>Edit the table</a>
        </p>
      )}
      {name !== null && (
        <Dialog title="Keep this rule as a preset" onClose={() => setName(null)}>
          <form class="stack" onSubmit={keep}>
            <label class="field">
              Name
              <input
                required
                size={40}
                maxLength={100}
                value={name}
                onInput={({ currentTarget }) => setName(currentTarget.value)}
              />
            </label>
            {error && (
              <p class="notice error" role="alert">
                {error}
              </p>
            )}
            <button type="submit" class="primary">
              {replaces ? "Replace the preset of this name" : "Keep"}
            </button>
          </form>
        </Dialog>
      )}
    </>
  );
}
