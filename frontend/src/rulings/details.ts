/** An expert's correction of a fish's count, occlusion and attributes, from the form to the ruling. */
import { type Attribute, parseValue, valueText } from "../attributes/attributes";
import type { Details } from "../compare/details";
import type { NewRuling } from "./server";

export type DetailKind = "count" | "occlusion" | "attributes";
export type Corrections = Pick<NewRuling, "count" | "occluded" | "attributes" | "object_attributes">;

export interface AttributeRow {
  key: string;
  /** Its definition, if the project has one. */
  attribute?: Attribute;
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

/** Each of the project's attributes has a row, and so has any other that somebody gave, even if people tied on it. */
export function formFor(
  shown: Details,
  people: readonly Details[],
  defined: readonly Attribute[],
): DetailsForm {
  const rows = (["fishAttributes", "attributes"] as const).flatMap((holder) => {
    const ofFish = holder === "fishAttributes";
    const said = [shown, ...people].map((each) => each[holder] ?? {});
    const own = defined.filter(({ applies_to }) => (applies_to === "track") === ofFish).map(({ key }) => key);
    return [...new Set([...own, ...said.flatMap(Object.keys).sort()])].map((key) => {
      const attribute = defined.find((each) => each.key === key);
      const given = said.map((each) => each[key]).filter((value) => value != null);
      return { key, attribute, ofFish, given, text: valueText(shown[holder]?.[key], attribute) };
    });
  });
  return { count: shown.count ?? 1, occluded: shown.occluded ?? false, rows };
}

/** What was typed, as the kind of value that is defined or that people gave. Blank removes the attribute. */
function typedValue({ text, given, attribute }: AttributeRow): unknown {
  const typed = text.trim();
  if (!typed) return null;
  const known = given.find((value) => valueText(value, attribute) === typed);
  if (known !== undefined) return known;
  if (attribute) return parseValue(attribute, typed) ?? typed;
  if (given.some((value) => typeof value === "number") && Number.isFinite(Number(typed)))
    return Number(typed);
  if (given.some((value) => typeof value === "boolean") && /^(yes|no)$/.test(typed)) return typed === "yes";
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
    if (!(row.touched || (asked === "attributes" && row.given.length))) continue;
    const holder = row.ofFish ? "attributes" : "object_attributes";
    corrections[holder] = { ...corrections[holder], [row.key]: typedValue(row) };
  }
  return corrections;
}
