/** A project's attributes: reading a fish's values, putting them in words, and choosing fish by them. */
import type { Schemas } from "../api/client";
import type { Attributes, Track } from "../model";

export type Attribute = Schemas["Attribute"];

/** Whatever has a track's attributes and one frame's. */
export interface Described {
  readonly track: Pick<Track, "attributes">;
  readonly attributes?: Attributes | null;
}

export const isBlank = (value: unknown): boolean => value == null || value === "";

/** A file may have given a frame its own value of what is defined for the track, and then that holds. */
export function attributeValue({ key }: Attribute, { track, attributes }: Described): unknown {
  const given = [attributes, track.attributes].map((each) =>
    each && Object.hasOwn(each, key) ? each[key] : null,
  );
  return given.find((value) => !isBlank(value)) ?? null;
}

export function valueText(value: unknown, attribute?: Attribute): string {
  if (isBlank(value)) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return attribute?.choices.find((choice) => choice.value === text)?.label ?? text;
}

/** The values to choose among. A number or text has none. */
export function offeredValues({ kind, choices }: Attribute): unknown[] {
  return kind === "yes_no" ? [true, false] : choices.map(({ value }) => value);
}

/** What typed text means: null if it is blank, and undefined if the attribute cannot take it. */
export function parseValue(attribute: Attribute, typed: string): unknown {
  const text = typed.trim();
  if (!text) return null;
  if (attribute.kind === "text") return text;
  if (attribute.kind !== "number")
    return offeredValues(attribute).find((value) => valueText(value, attribute) === text);
  // "1,200" is a different number in different countries, so it is neither.
  const number = /,\d{3}$/.test(text) ? Number.NaN : Number(text.replace(",", "."));
  return Number.isFinite(number) ? number : undefined;
}

/** The words for a fish's label. Text would cover the picture, and "no" goes without saying. */
export function captionWords(attributes: readonly Attribute[], fish: Described): string[] {
  return attributes.flatMap((attribute) => {
    const value = attributeValue(attribute, fish);
    if (value === null || value === false || attribute.kind === "text") return [];
    if (attribute.kind === "choice") return valueText(value, attribute);
    return value === true ? attribute.name : `${attribute.name} ${valueText(value)}`;
  });
}

export interface AttributeFilter {
  readonly label: string;
  readonly attribute: Attribute;
  readonly accepts: (value: unknown) => boolean;
}

export function filtersOf(attribute: Attribute): AttributeFilter[] {
  const filter = (words: string, accepts: AttributeFilter["accepts"]) => ({
    label: `${attribute.name}: ${words}`,
    attribute,
    accepts,
  });
  const texts = offeredValues(attribute).map((value) => valueText(value, attribute));
  return [
    ...texts.map((text) => filter(text, (value) => valueText(value, attribute) === text)),
    filter("any value", (value) => value !== null),
    filter("no value", (value) => value === null),
  ];
}

export const passesFilter = ({ attribute, accepts }: AttributeFilter, fish: Described): boolean =>
  accepts(attributeValue(attribute, fish));

/** Whether the fish passes on any frame. */
export const trackPassesFilter = (filter: AttributeFilter, track: Track): boolean =>
  track.keyframes.some(({ outside, attributes }) => !outside && passesFilter(filter, { track, attributes }));
