import { expect, test } from "vitest";
import { disputeFrom, disputesOf } from "./disputes";

const fish = { taxonShare: 1, spans: [[5, 30]], disputed: [], misnamed: false, detailsDiffer: [] } as const;
const disputes = disputesOf([
  { ...fish, key: "agreed" },
  { ...fish, key: "missed", disputed: [[5, 8] as const, [20, 30] as const] },
  { ...fish, key: "misnamed", misnamed: true },
  { ...fish, key: "miscounted", detailsDiffer: [[25, 26] as const] },
]);

test.each([
  [0, null, 1, "missed@5"],
  [5, "missed", 1, "misnamed@5"],
  [5, "misnamed", 1, "missed@20"],
  [20, "missed", 1, "miscounted@25"],
  [25, "miscounted", 1, undefined],
  [10, "agreed", -1, "misnamed@5"],
  [5, "missed", -1, undefined],
] as const)("from frame %i with %s selected, direction %i leads to %s", (frame, key, direction, wanted) => {
  const found = disputeFrom(disputes, frame, key, direction);
  expect(found && `${found.key}@${found.frame}`).toBe(wanted);
});
