import { expect, test } from "vitest";
import { ApiError } from "../../api/client";
import { imagePoint } from "../../geometry";
import { SampleCheck } from "./checking";
import type { CheckServer, MaxNFrame, NewCheck } from "./server";

const fishAt = (x: number, taxon = 1) => ({ box: [x, 5, 0, 0], taxon, stage: "", count: 1, marks: [] });
const frameAt = (frame: number, more: Partial<MaxNFrame> = {}): MaxNFrame => ({
  ...{ video: 1, frame, taxon: 1, seconds: frame, time: "", values: [], own_work: false },
  ...{ own_import: false, thread: [], answered: false },
  ...{ status: "open", checker: "", fish: [fishAt(10), fishAt(50)], others: [fishAt(90, 2)], ...more },
});
const settle = () => new Promise((wake) => setTimeout(wake));

async function open(frames: MaxNFrame[], refusal = "") {
  const sent: NewCheck[] = [];
  const server: CheckServer = {
    load: async () => ({ frames: [...frames], videos: [], without_footage: 0, merging: false }),
    async check(_, body) {
      if (refusal) throw new ApiError(refusal, 400);
      sent.push(body);
    },
    takeBack: async () => {},
  };
  const props = { name: "D1", userId: 1, deployment: 1, query: {}, backUrl: "", taxa: [], stages: [] };
  const check = new SampleCheck(props, server);
  await settle();
  return { check, sent };
}

test("confirming passes over what is checked or is one's own, and comes round to what was skipped", async () => {
  const frames = [
    frameAt(1),
    frameAt(2),
    frameAt(3, { status: "confirmed" }),
    frameAt(4, { own_work: true }),
  ];
  const { check } = await open([...frames, frameAt(5, { status: "changed since" })]);
  check.visit(check.neighbour(1) ?? null);
  const visited = [0, 1, 2].map(() => {
    check.confirm();
    return check.current?.frame;
  });
  expect([visited, check.open]).toEqual([[5, 1, 1], []]);
});

test("a frame that was sent back is to be checked once it is answered, and until it is sent again", async () => {
  const frames = [frameAt(1, { status: "sent back" }), frameAt(2, { status: "sent back", answered: true })];
  const { check } = await open(frames);
  expect([check.current, check.open]).toEqual([frames[1], [frames[1]]]);
  check.sendBack("Look again", 2);
  expect(check.open).toEqual([]);
});

test("a frame cannot be answered before its picture has shown", async () => {
  const { check } = await open([frameAt(1), frameAt(2)]);
  check.set({ hasSeenFrame: true });
  expect(check.canAnswer).toBe(true);
  check.confirm();
  expect(check.canAnswer).toBe(false);
});

test("only what differs in the end is sent", async () => {
  const { check, sent } = await open([frameAt(1)]);
  check.chooseNext(1);
  check.toggleRejected();
  check.toggleRejected();
  check.addFish(imagePoint(70, 5));
  check.toggleRejected();
  check.set({ chosen: "90,5,0,0" });
  check.correct({ taxon: 1 });
  check.correct({ count: 4 });
  expect(check.counted).toHaveLength(3);
  check.confirm();
  await settle();
  expect(sent).toMatchObject([
    { seen: { "": 2 }, corrections: [{ box: [90, 5, 0, 0], taxon: 1, count: 4 }] },
  ]);
});

test("refused corrections come back, on the frame as it now is", async () => {
  const frames = [frameAt(1), frameAt(2)];
  const { check } = await open(frames, "The fish changed.");
  check.chooseNext(1);
  check.toggleRejected();
  check.addFish(imagePoint(70, 5));
  frames[0] = frameAt(1, { fish: [fishAt(50)] });
  check.confirm();
  await settle();
  expect(check.outbox.refused).toHaveLength(1);
  for (const answer of check.outbox.refused) check.lookAgain(answer);
  expect([check.current?.frame, check.counted.map(({ box }) => box[0])]).toEqual([1, [50, 70]]);
});
