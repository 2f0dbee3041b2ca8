import { expect, test } from "vitest";
import { correctionsOf, type DetailsForm, formFor } from "./details";

const before = formFor({ count: 5, fishAttributes: { length: 120 }, attributes: { feeding: true } }, [
  { count: 50, fishAttributes: { length: 130, stage: "adult" } },
  { count: 5, fishAttributes: { stage: "juvenile" } },
]);

const typing = (texts: Record<string, string>): DetailsForm => ({
  ...before,
  rows: before.rows.map((row) => ({ ...row, text: texts[row.name] ?? row.text, touched: row.name in texts })),
});

test("an attribute on which people tied has a blank row", () => {
  expect(before.rows.map(({ name, text }) => `${name}=${text}`)).toEqual([
    "length=120",
    "stage=",
    "feeding=true",
  ]);
});

test.each([
  [before, undefined, {}],
  [before, "count", { count: 5 }],
  [
    { ...before, occluded: true, touched: { count: true, occlusion: true } },
    undefined,
    { count: 5, occluded: true },
  ],
  [typing({ length: " 125 " }), undefined, { attributes: { length: 125 } }],
  [typing({ length: "", stage: "007" }), undefined, { attributes: { length: null, stage: "007" } }],
  [typing({ feeding: "false" }), undefined, { object_attributes: { feeding: false } }],
  [
    typing({ stage: "adult" }),
    "attributes",
    { attributes: { length: 120, stage: "adult" }, object_attributes: { feeding: true } },
  ],
] as const)("a correction holds only what was touched or asked (%#)", (after, asked, wanted) => {
  expect(correctionsOf(after, asked)).toEqual(wanted);
});
