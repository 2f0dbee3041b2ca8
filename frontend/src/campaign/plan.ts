/** Where each of a campaign's files is to go, while a person looks at the server's proposal and corrects it. */
import type { Schemas } from "../api/client";

export type Proposal = Schemas["Proposal"];
export type Place = Required<Schemas["FilePlace"]>;
/** The counted camera of each deployment that already has footage. */
export type CountedCameras = Proposal["counted_cameras"];

export interface PlannedFile {
  readonly path: string;
  readonly size: number;
  readonly place: Place;
  readonly wanted: boolean;
}

export interface PlannedCamera {
  name: string;
  counted: boolean;
  files: PlannedFile[];
  recordings: PlannedFile[][];
}

export interface PlannedDeployment {
  /** Empty for the files that stay unsorted. */
  name: string;
  files: PlannedFile[];
  cameras: PlannedCamera[];
  /** The camera that it counts already, which adding files does not change. */
  alreadyCounted?: string;
}

/** `deployment` takes every file, if it is given. */
export function startPlan(proposal: Proposal, deployment: string | null = null): PlannedFile[] {
  return proposal.files.map(({ path, size, place, added }) => ({
    path,
    size,
    place: { ...(place as Place), ...(deployment === null ? {} : { deployment }) },
    wanted: !added || deployment !== null,
  }));
}

export function changePlaces(
  plan: PlannedFile[],
  files: PlannedFile[],
  change: Partial<Place>,
): PlannedFile[] {
  const changed = new Set(files);
  return plan.map((file) => (changed.has(file) ? { ...file, place: { ...file.place, ...change } } : file));
}

export function setWanted(plan: PlannedFile[], files: PlannedFile[], wanted: boolean): PlannedFile[] {
  const changed = new Set(files);
  return plan.map((file) => (changed.has(file) ? { ...file, wanted } : file));
}

export function countCamera(
  plan: PlannedFile[],
  deployment: PlannedDeployment,
  camera: PlannedCamera,
): PlannedFile[] {
  const [all, own] = [new Set(deployment.files), new Set(camera.files)];
  return plan.map((file) =>
    all.has(file) ? { ...file, place: { ...file.place, counted: own.has(file) } } : file,
  );
}

function groupBy<T>(items: T[], key: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<unknown, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return [...groups.values()];
}

export const anyWanted = (files: PlannedFile[]): boolean => files.some((file) => file.wanted);

export function groupPlan(plan: PlannedFile[], counted: CountedCameras): PlannedDeployment[] {
  return groupBy(plan, (file) => file.place.deployment).map((files) => {
    const name = files[0].place.deployment;
    const alreadyCounted = Object.hasOwn(counted, name) ? counted[name] : undefined;
    const cameras = groupBy(files, (file) => name && file.place.camera.toLowerCase()).map((own) => ({
      name: name && own[0].place.camera,
      counted: false,
      files: own,
      recordings: groupBy(own, (file) => file.place.recording || file),
    }));
    const chosen = countedAmong(cameras, alreadyCounted);
    if (chosen) chosen.counted = true;
    return { name, files, cameras, alreadyCounted };
  });
}

function countedAmong(cameras: PlannedCamera[], alreadyCounted?: string): PlannedCamera | undefined {
  if (alreadyCounted !== undefined) {
    return cameras.find(({ name }) => !name || name.toLowerCase() === alreadyCounted.toLowerCase());
  }
  const wanted = cameras.filter((camera) => anyWanted(camera.files));
  return wanted.find((camera) => camera.files.some((file) => file.place.counted)) ?? wanted[0];
}

/** Why a deployment cannot be added as it stands, if so. */
export function faultIn({ name, cameras }: PlannedDeployment): string | undefined {
  const wanted = cameras.filter((camera) => anyWanted(camera.files));
  if (wanted.length > 1 && wanted.some((camera) => !camera.name)) return "Give each camera a name.";
  for (const camera of wanted) {
    const namesakes = groupBy(
      camera.files.filter((file) => file.wanted),
      (file) => file.place.name,
    ).find((files) => files.length > 1);
    if (namesakes) {
      const remedy = name ? "Give them different cameras or names." : "Put them in deployments.";
      return `${namesakes.length} files are called ${namesakes[0].place.name}. ${remedy}`;
    }
  }
  return undefined;
}

/** The files to add. Counted cameras come first, so that the first drop can be annotated soonest. */
export function filesToAdd(deployments: PlannedDeployment[]): PlannedFile[] {
  const cameras = deployments.flatMap((deployment) => deployment.cameras);
  return [true, false].flatMap((counted) =>
    cameras
      .filter((camera) => camera.counted === counted)
      .flatMap((camera) => camera.files.filter((file) => file.wanted))
      .map((file) => ({ ...file, place: { ...file.place, counted } })),
  );
}

/** How these files differ from the proposal: by path, the new place, or null for one that is left out. */
export function corrections(proposal: Proposal, files: PlannedFile[]): Record<string, Place | null> {
  const places = new Map(files.map((file) => [file.path, file.place]));
  return Object.fromEntries(
    proposal.files
      .filter(({ path, place }) => JSON.stringify(places.get(path)) !== JSON.stringify(place))
      .map(({ path }) => [path, places.get(path) ?? null]),
  );
}
