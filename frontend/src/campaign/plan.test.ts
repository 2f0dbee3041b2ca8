import { expect, test } from "vitest";
import {
  changePlaces,
  corrections,
  countCamera,
  faultIn,
  filesToAdd,
  groupPlan,
  type PlannedFile,
  type Proposal,
  setWanted,
  startPlan,
} from "./plan";

const proposal: Proposal = {
  counted_cameras: {},
  files: ["D1/Left/a", "D1/Left/b", "D2/Left/a", "D1/Right/a"].map((path) => {
    const [deployment = "", camera = "", name = ""] = path.split("/");
    const place = { deployment, camera, counted: camera === "Left", recording: "1", name };
    return { path, size: 1, added: false, place };
  }),
};
const plan = startPlan(proposal);
const outline = (files: PlannedFile[], counted = {}) =>
  filesToAdd(groupPlan(files, counted)).map(({ path, place }) => path + (place.counted ? "*" : ""));
const faults = (files: PlannedFile[]) => groupPlan(files, {}).flatMap((each) => faultIn(each) ?? []);

test("an untouched proposal sends counted cameras first, and has no corrections", () => {
  expect(outline(plan)).toEqual(["D1/Left/a*", "D1/Left/b*", "D2/Left/a*", "D1/Right/a"]);
  expect(corrections(proposal, filesToAdd(groupPlan(plan, {})))).toEqual({});
  expect(faults(plan)).toEqual([]);
});

test("counting another camera sends it first", () => {
  const [first] = groupPlan(plan, {});
  if (!first?.cameras[1]) throw new Error("no second camera");
  expect(outline(countCamera(plan, first, first.cameras[1]))).toEqual([
    "D1/Right/a*",
    "D2/Left/a*",
    "D1/Left/a",
    "D1/Left/b",
  ]);
});

test("leaving out the counted camera counts the other", () => {
  const files = filesToAdd(groupPlan(setWanted(plan, plan.slice(0, 2), false), {}));
  expect(corrections(proposal, files)).toEqual({
    "D1/Left/a": null,
    "D1/Left/b": null,
    "D1/Right/a": { ...plan[3]?.place, counted: true },
  });
});

test("a deployment that has footage goes on counting the same camera", () => {
  expect(outline(plan, { D1: "right", D2: "Camera 1" })).toEqual([
    "D1/Right/a*",
    "D1/Left/a",
    "D1/Left/b",
    "D2/Left/a",
  ]);
});

test("equal names in one camera, and a nameless camera beside another, are faults", () => {
  expect(faults(startPlan(proposal, "D1"))[0]).toContain("2 files are called a");
  expect(faults(startPlan(proposal, ""))[0]).toContain("3 files are called a");
  expect(faults(changePlaces(plan, plan.slice(3), { camera: "" }))).toEqual(["Give each camera a name."]);
});
