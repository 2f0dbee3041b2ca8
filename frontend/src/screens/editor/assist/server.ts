/** The assistance routes, in the model's terms. */
import { api, type Schemas, unwrap } from "../../../api/client";
import { contourFromFlat, flatten, type ImagePoint, type Shape } from "../../../geometry";
import type { Keyframe, Prompt, TrackerLeg, TrackerSighting } from "../../../model";
import { readBox, writeBox } from "../../../sync/wire";

export type Offer = Schemas["Proposals"];
export type Mark = Schemas["NamedMarkRequest"];
export type NameAnswer = Schemas["NameSuggestions"];
export type Ending = Schemas["Ending"];

const VIDEO = "/api/videos/{video_id}/";
const PROPOSALS = "/api/ground-truths/{ground_truth_id}/proposals/";
const NAMES = "/api/ground-truths/{ground_truth_id}/name-suggestions/";

const ofVideo = (video_id: number) => ({ params: { path: { video_id } } });
const ofGroundTruth = (ground_truth_id: number) => ({ params: { path: { ground_truth_id } } });

const readShape = (box: number[], contour: number[] | null): Shape => ({
  box: readBox(box),
  contour: contour && contourFromFlat(contour),
});

const writeSighting = ({ frame, box, contour }: Keyframe) => ({
  frame,
  box: writeBox(box),
  contour: contour && flatten(contour),
});

export const fetchOffer = (groundTruth: number): Promise<Offer> =>
  unwrap(api.GET(PROPOSALS, ofGroundTruth(groundTruth)));

export const prepareNames = (groundTruth: number) =>
  unwrap(api.POST(`${NAMES}prepare/`, ofGroundTruth(groundTruth)));

export const requestNames = (groundTruth: number, fish: Mark | null, recent: Mark[]): Promise<NameAnswer> =>
  unwrap(
    api.POST(NAMES, { ...ofGroundTruth(groundTruth), body: { fish, recent, skip_unlisted_taxa: true } }),
  );

export const preannotate = (video: number, stretch: { start?: number; stop?: number }) =>
  unwrap(api.POST(`${VIDEO}preannotate/`, { ...ofVideo(video), body: stretch }));

export const fetchJob = (job_id: number) =>
  unwrap(api.GET("/api/jobs/{job_id}/", { params: { path: { job_id } } }));

export async function requestOutline(
  video: number,
  frame: number,
  { include, exclude, box }: Prompt,
  signal: AbortSignal,
): Promise<{ shape: Shape | null; notice: string }> {
  const pairs = (points: readonly ImagePoint[]) => points.map(({ x, y }) => [x, y]);
  const body = { frame, include: pairs(include), exclude: pairs(exclude), box: box && writeBox(box) };
  const found = await unwrap(api.POST(`${VIDEO}outline/`, { ...ofVideo(video), body, signal }));
  return { shape: found.box && found.contour && readShape(found.box, found.contour), notice: found.notice };
}

/** Hand `take` the tracker's answers as they come. Resolves with why they ended. */
export async function streamTracker(
  video: number,
  { from, to, until }: TrackerLeg,
  signal: AbortSignal,
  take: (sightings: TrackerSighting[]) => void,
): Promise<Ending> {
  const options = { ...ofVideo(video), signal, parseAs: "stream" as const };
  const start = writeSighting(from);
  const body = await unwrap(
    to
      ? api.POST(`${VIDEO}refit/`, { ...options, body: { a: start, b: writeSighting(to) } })
      : api.POST(`${VIDEO}propagate/`, { ...options, body: { start, until } }),
  );
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    signal.throwIfAborted();
    const texts = (rest + chunk.value).split("\n");
    rest = texts.pop() ?? "";
    const lines = texts.map((text) => JSON.parse(text) as Schemas["PropagationLine"]);
    const steps = lines.filter((line) => "frame" in line);
    if (steps.length) take(steps.map((step) => ({ ...step, ...readShape(step.box, step.contour) })));
    const ending = lines.find((line) => "end" in line);
    if (ending) return ending;
  }
  return { end: "error", detail: "The connection was cut." };
}
