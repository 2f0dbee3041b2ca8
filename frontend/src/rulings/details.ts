/** An expert's correction of a fish's count, occlusion and attributes, from the form to the ruling. */
import { type Details, valueText } from "../compare/details";
import type { NewRuling } from "./server";

export type DetailKind = "count" | "occlusion" | "attributes";
export type Corrections = Pick<NewRuling, "count" | "occluded" | "attributes" | "object_attributes">;

export interface AttributeRow {
  name: string;
  /** Whether it is said of the whole fish, and not of each frame. */
  ofFish: boolean;
  text: string;
  /** Every value that the vote or a person gave. */
  given: unknown[];
}

export interface DetailsForm {
  count: number;
  occluded: boolean;
  rows: AttributeRow[];
}

/** An attribute on which people tied has no value, but still has its row. */
export function formFor(shown: Details, people: readonly Details[]): DetailsForm {
  const rows = (["fishAttributes", "attributes"] as const).flatMap((holder) => {
    const said = [shown, ...people].map((each) => each[holder] ?? {});
    return [...new Set(said.flatMap(Object.keys))].sort().map((name) => ({
      name,
      ofFish: holder === "fishAttributes",
      text: valueText(shown[holder]?.[name]),
      given: said.map((each) => each[name]).filter((value) => value != null),
    }));
  });
  return { count: shown.count ?? 1, occluded: shown.occluded ?? false, rows };
}

/** What was typed, as a number or a yes or no if that is what people gave. Blank removes the attribute. */
function typedValue({ text, given }: AttributeRow): unknown {
  const typed = text.trim();
  if (!typed) return null;
  const known = given.find((value) => valueText(value) === typed);
  if (known !== undefined) return known;
  if (given.some((value) => typeof value === "number") && Number.isFinite(Number(typed)))
    return Number(typed);
  if (given.some((value) => typeof value === "boolean") && /^(true|false)$/.test(typed))
    return typed === "true";
  return typed;
}

/** Only what was changed or `asked` about, so that everything else still follows the vote. */
export function correctionsOf(before: DetailsForm, after: DetailsForm, asked?: DetailKind): Corrections {
  const corrections: Corrections = {};
  if (after.count !== before.count || asked === "count") corrections.count = after.count;
  if (after.occluded !== before.occluded || asked === "occlusion") corrections.occluded = after.occluded;
  after.rows.forEach((row, index) => {
    const changed = row.text !== (before.rows[index]?.text ?? "");
    const name = row.name.trim();
    if (!name || !(changed || (asked === "attributes" && row.given.length))) return;
    const holder = row.ofFish ? "attributes" : "object_attributes";
    corrections[holder] = { ...corrections[holder], [name]: typedValue(row) };
  });
  return corrections;
}
