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
  touched?: boolean;
}

export interface DetailsForm {
  count: number;
  occluded: boolean;
  rows: AttributeRow[];
  touched?: Partial<Record<DetailKind, boolean>>;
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

/**
 * Only what was touched or `asked` about, so that everything else still follows the vote. A value that was
 * typed again counts, since the one on show may not hold the last ruling yet.
 */
export function correctionsOf(
  { count, occluded, rows, touched }: DetailsForm,
  asked?: DetailKind,
): Corrections {
  const corrections: Corrections = {};
  if (touched?.count || asked === "count") corrections.count = count;
  if (touched?.occlusion || asked === "occlusion") corrections.occluded = occluded;
  for (const row of rows) {
    const name = row.name.trim();
    if (!name || !(row.touched || (asked === "attributes" && row.given.length))) continue;
    const holder = row.ofFish ? "attributes" : "object_attributes";
    corrections[holder] = { ...corrections[holder], [name]: typedValue(row) };
  }
  return corrections;
}
