import { expect, test } from "vitest";
import { STAGE } from "../attributes/fakes";
import { correctionsOf, type DetailsForm, formFor } from "./details";

const before = formFor(
  { count: 5, fishAttributes: { length: 120 }, attributes: { feeding: true } },
  [
    { count: 50, fishAttributes: { length: 130, stage: "adult" } },
    { count: 5, fishAttributes: { stage: "juvenile" } },
  ],
  [],
);

const typing = (texts: Record<string, string>): DetailsForm => ({
  ...before,
  rows: before.rows.map((row) => ({ ...row, text: texts[row.key] ?? row.text, touched: row.key in texts })),
});

test("an attribute on which people tied has a blank row", () => {
  expect(before.rows.map(({ key, text }) => `${key}=${text}`)).toEqual([
    "length=120",
    "stage=",
    "feeding=yes",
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
  [typing({ feeding: "no" }), undefined, { object_attributes: { feeding: false } }],
  [
    typing({ stage: "adult" }),
    "attributes",
    { attributes: { length: 120, stage: "adult" }, object_attributes: { feeding: true } },
  ],
] as const)("a correction holds only what was touched or asked (%#)", (after, asked, wanted) => {
  expect(correctionsOf(after, asked)).toEqual(wanted);
});

test("a defined attribute that nobody gave has a row, and its choice is stored by value", () => {
  const form = formFor({}, [], [STAGE]);
  const rows = form.rows.map((row) => ({ ...row, text: "adult", touched: true }));
  expect(correctionsOf({ ...form, rows })).toEqual({ attributes: { stage: "AD" } });
});
