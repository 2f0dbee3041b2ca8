import type { Attribute } from "./attributes";

export function fakeAttribute(
  name: string,
  kind: Attribute["kind"],
  more: Partial<Attribute> = {},
): Attribute {
  return { key: name, name, kind, applies_to: "track", choices: [], role: "", shortcut: null, ...more };
}

export const STAGE = fakeAttribute("Life stage", "choice", {
  key: "stage",
  choices: [
    { value: "AD", label: "adult", shortcut: "1" },
    { value: "J", label: "juvenile", shortcut: "2" },
  ],
});
