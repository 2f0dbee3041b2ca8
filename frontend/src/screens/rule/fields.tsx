import { useEffect, useRef } from "preact/hooks";
import type { Taxon } from "../../species/species";

interface NumberProps {
  label: string;
  value: number;
  min: number;
  max: number;
  step?: number;
  onChange: (value: number) => void;
}

/** Reports each valid number as it is typed. What is half typed stays, and gives way on leaving. */
export function NumberBlank({ label, value, onChange, ...limits }: NumberProps) {
  const input = useRef<HTMLInputElement>(null);
  const showValue = () => {
    if (input.current && input.current.valueAsNumber !== value) input.current.valueAsNumber = value;
  };
  useEffect(showValue, [value]);
  return (
    <input
      ref={input}
      type="number"
      required
      aria-label={label}
      {...limits}
      onInput={({ currentTarget }) => currentTarget.validity.valid && onChange(currentTarget.valueAsNumber)}
      onBlur={showValue}
      onKeyDown={({ key, currentTarget }) => (key === "Enter" || key === "Escape") && currentTarget.blur()}
    />
  );
}

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: readonly (readonly [Value, string])[];
  onChange: (value: Value) => void;
}

export function ChoiceField<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value as Value)}
    >
      {options.map(([each, words]) => (
        <option key={each} value={each}>
          {words}
        </option>
      ))}
    </select>
  );
}

interface SpeciesProps {
  label: string;
  value: string | null;
  taxa: readonly Taxon[];
  onChange: (name: string | null) => void;
}

/** A preset may name a species that the project does not list, which is then offered too. */
export function SpeciesChoice({ label, value, taxa, onChange }: SpeciesProps) {
  const names = [...new Set([...taxa.map((taxon) => taxon.name), ...(value ? [value] : [])])].sort();
  const options = [["", "any species"] as const, ...names.map((name) => [name, name] as const)];
  return (
    <ChoiceField
      label={label}
      value={value ?? ""}
      options={options}
      onChange={(name) => onChange(name || null)}
    />
  );
}

interface DayProps {
  label: string;
  value: string | null;
  onChange: (day: string | null) => void;
}

export function DayField({ label, value, onChange }: DayProps) {
  return (
    <input
      type="date"
      aria-label={label}
      max="9999-12-31"
      value={value ?? ""}
      onChange={({ currentTarget }) => onChange(currentTarget.value || null)}
    />
  );
}
