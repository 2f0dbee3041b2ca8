/** What is said of a fish besides its shape and name: its count, occlusion and attributes. */
import { type Attribute, captionWords, valueText } from "../attributes/attributes";
import type { Mark } from "./data";

export type Details = Pick<Mark, "count" | "occluded" | "attributes" | "fishAttributes">;

export function attributesText(
  { attributes, fishAttributes }: Details,
  defined: readonly Attribute[],
): string {
  return Object.entries({ ...fishAttributes, ...attributes })
    .map(([key, value]) => {
      const attribute = defined.find((each) => each.key === key);
      return `${attribute?.name ?? key}: ${valueText(value, attribute)}`;
    })
    .join(", ");
}

/** Only what is out of the ordinary, so it is empty for one fish in full view. */
export function detailsText(details: Details, defined: readonly Attribute[]): string {
  const { count = 1, occluded } = details;
  return [count !== 1 && `${count} fish`, occluded && "partly hidden", attributesText(details, defined)]
    .filter(Boolean)
    .join(", ");
}

/** A name with the words of the fish's attributes, for its label. */
export function withAttributes(
  name: string,
  { attributes, fishAttributes = {} }: Details,
  defined: readonly Attribute[],
): string {
  return [name, ...captionWords(defined, { track: { attributes: fishAttributes }, attributes })].join(" · ");
}

export const withCount = (name: string, { count = 1 }: Details): string =>
  count === 1 ? name : `${name} ×${count}`;

export const fishIn = (marks: readonly Details[]): number =>
  marks.reduce((sum, { count = 1 }) => sum + count, 0);
