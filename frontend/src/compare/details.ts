/** What is said of a fish besides its shape and name: its count, occlusion and attributes. */
import type { Mark } from "./data";

export type Details = Pick<Mark, "count" | "occluded" | "attributes" | "fishAttributes">;

export const valueText = (value: unknown): string =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);

export function attributesText({ attributes, fishAttributes }: Details): string {
  return Object.entries({ ...fishAttributes, ...attributes })
    .map(([name, value]) => `${name}: ${valueText(value)}`)
    .join(", ");
}

/** Only what is out of the ordinary, so it is empty for one fish in full view. */
export function detailsText(details: Details): string {
  const { count = 1, occluded } = details;
  return [count !== 1 && `${count} fish`, occluded && "partly hidden", attributesText(details)]
    .filter(Boolean)
    .join(", ");
}

export const withCount = (name: string, { count = 1 }: Details): string =>
  count === 1 ? name : `${name} ×${count}`;

export const fishIn = (marks: readonly Details[]): number =>
  marks.reduce((sum, { count = 1 }) => sum + count, 0);
