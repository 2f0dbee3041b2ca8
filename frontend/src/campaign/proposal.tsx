/** Shows a campaign's deployments, cameras and recordings before anything is stored, for correction. */
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatBytes } from "../ui/bytes";
import {
  anyWanted,
  changePlaces,
  countCamera,
  faultIn,
  filesToAdd,
  groupPlan,
  type Place,
  type PlannedCamera,
  type PlannedDeployment,
  type PlannedFile,
  type Proposal,
  setWanted,
  startPlan,
} from "./plan";

export interface KnownDeployment {
  name: string;
  /** The counted one comes first. */
  cameras: string[];
}

type Edit = (change: (plan: PlannedFile[]) => PlannedFile[]) => void;

const RECORDINGS_SHOWN = 12;
const KNOWN_NAMES = "known-deployments";

const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const totalSize = (files: PlannedFile[]) => formatBytes(files.reduce((sum, file) => sum + file.size, 0));

interface NameProps {
  label: string;
  value: string;
  placeholder: string;
  list?: string;
  onChange(value: string): void;
}

/** The name is taken on leaving the field, since a new one may move its row. */
function NameInput({ label, value, placeholder, list, onChange }: NameProps) {
  const [typed, setTyped] = useState<string | null>(null);
  const commit = () => {
    if (typed !== null) onChange(typed.trim());
    setTyped(null);
  };
  return (
    <input
      aria-label={label}
      value={typed ?? value}
      placeholder={placeholder}
      list={list}
      maxLength={200}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key !== "Enter") return;
        event.preventDefault();
        commit();
      }}
    />
  );
}

function WantedBox({ label, files, edit }: { label: string; files: PlannedFile[]; edit: Edit }) {
  const all = files.every((file) => file.wanted);
  return (
    <input
      type="checkbox"
      aria-label={`Add ${label}`}
      checked={all}
      indeterminate={!all && anyWanted(files)}
      onChange={() => edit((plan) => setWanted(plan, files, !all))}
    />
  );
}

function Recordings({ camera }: { camera: PlannedCamera }) {
  const more = camera.recordings.length - RECORDINGS_SHOWN;
  return (
    <ul class="recordings small" aria-label="Recordings">
      {camera.recordings.slice(0, RECORDINGS_SHOWN).map((chapters) => (
        <li key={chapters[0]?.path}>
          {chapters.map(({ path, place, wanted }) => (
            <span key={path} title={path}>
              {wanted ? place.name : <s class="muted">{place.name}</s>}
            </span>
          ))}
        </li>
      ))}
      {more > 0 && <li class="more muted">and {more.toLocaleString("en")} more</li>}
    </ul>
  );
}

interface DeploymentProps {
  deployment: PlannedDeployment;
  edit: Edit;
}

function CameraRow({ deployment, camera, edit }: DeploymentProps & { camera: PlannedCamera }) {
  const label = `${deployment.name}, ${camera.name || "its camera"}`;
  return (
    <div class="planned-camera">
      {deployment.name && (
        <div class="row">
          <WantedBox label={label} files={camera.files} edit={edit} />
          <NameInput
            label={`Name of ${label}`}
            value={camera.name}
            placeholder={deployment.alreadyCounted ?? "Camera 1"}
            onChange={(name) => edit((plan) => changePlaces(plan, camera.files, { camera: name }))}
          />
          <label class="row small">
            <input
              type="radio"
              aria-label={`Counted: ${label}`}
              checked={camera.counted}
              disabled={deployment.alreadyCounted !== undefined || !anyWanted(camera.files)}
              onChange={() => edit((plan) => countCamera(plan, deployment, camera))}
            />
            Counted
          </label>
        </div>
      )}
      <Recordings camera={camera} />
    </div>
  );
}

const FILE_FIELDS: [field: Exclude<keyof Place, "counted">, label: string, blank: string][] = [
  ["deployment", "Deployment", "Unsorted"],
  ["camera", "Camera", ""],
  ["recording", "Recording", "By its time"],
  ["name", "Name", ""],
];

function FileTable({ deployment, edit }: DeploymentProps) {
  return (
    <div class="planned-files">
      <table class="small">
        <thead>
          <tr>
            <th>File</th>
            {FILE_FIELDS.map(([field, label]) => (
              <th key={field}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {deployment.files.map((file) => (
            <tr key={file.path}>
              <th scope="row" class="wrap">
                <WantedBox label={file.path} files={[file]} edit={edit} /> {file.path}
              </th>
              {FILE_FIELDS.map(([field, label, blank]) => (
                <td key={field}>
                  <NameInput
                    label={`${label} of ${file.path}`}
                    value={file.place[field]}
                    placeholder={blank}
                    list={field === "deployment" ? KNOWN_NAMES : undefined}
                    onChange={(value) => edit((plan) => changePlaces(plan, [file], { [field]: value }))}
                  />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function DeploymentCard({ deployment, edit, isNew }: DeploymentProps & { isNew: boolean }) {
  const [showsFiles, setShowsFiles] = useState(false);
  const { name, files, cameras, alreadyCounted } = deployment;
  const label = name || "Unsorted";
  const fault = faultIn(deployment);
  return (
    <li class="planned-deployment">
      <div class="row">
        <WantedBox label={label} files={files} edit={edit} />
        <NameInput
          label={`Name of the deployment ${label}`}
          value={name}
          placeholder="Unsorted"
          list={KNOWN_NAMES}
          onChange={(value) => edit((plan) => changePlaces(plan, files, { deployment: value }))}
        />
        {name && <span class={`badge ${isNew ? "accent" : ""}`}>{isNew ? "New" : "In the project"}</span>}
        <span class="grow small muted planned-size">
          {count(files.length, "file")}, {totalSize(files)}
        </span>
        <button
          type="button"
          class="quiet small"
          aria-expanded={showsFiles}
          aria-label={`Correct the files of ${label}`}
          onClick={() => setShowsFiles(!showsFiles)}
        >
          Correct the files
        </button>
      </div>
      {cameras.map((camera) => (
        <CameraRow key={camera.files[0]?.path} deployment={deployment} camera={camera} edit={edit} />
      ))}
      {!name && (
        <p class="small muted">Each is a sample of its own. Type a name to make them one deployment.</p>
      )}
      {alreadyCounted !== undefined && !cameras.some((camera) => camera.counted) && (
        <p class="small muted">
          It already has footage from {alreadyCounted}, which stays the counted camera. To add to that
          footage, give the camera that name.
        </p>
      )}
      {fault && (
        <p class="notice error" role="alert">
          {fault}
        </p>
      )}
      {showsFiles && <FileTable deployment={deployment} edit={edit} />}
    </li>
  );
}

interface Props {
  proposal: Proposal;
  known: KnownDeployment[];
  /** A deployment that was chosen for all the files beforehand. */
  chosen?: string | null;
  /** The buttons. `files` is empty while there is nothing to add, or a fault to correct. */
  actions(files: PlannedFile[], label: string): ComponentChildren;
}

export function ProposalEditor({ proposal, known, chosen = null, actions }: Props) {
  const [plan, edit] = useState(() => startPlan(proposal, chosen));
  const [allIn, setAllIn] = useState(chosen);
  const deployments = useMemo(() => groupPlan(plan, proposal.counted_cameras), [plan, proposal]);
  const files = filesToAdd(deployments);
  const names = new Set(known.map(({ name }) => name));
  const choices = [null, "", ...names];
  const drops = deployments.filter((each) => each.name && anyWanted(each.files)).length;
  const added = proposal.files.filter((file) => file.added).length;
  const faulty = deployments.find(faultIn);
  return (
    <section class="stack" aria-label="Proposal">
      <div class="row spread">
        <h2>
          {count(files.length, "video")} {drops ? `in ${count(drops, "deployment")}` : "to sort later"}
        </h2>
        <div class="row">{actions(faulty ? [] : files, `Add ${count(files.length, "video")}`)}</div>
      </div>
      <p class="small muted">
        Nothing is stored yet. Only the counted camera gives MaxN. Files that are shown joined are chapters of
        one recording; where cameras wrote their times, those settle the order and the pauses.
        {added > 0 && allIn === null && ` Already in the project, and not ticked: ${count(added, "file")}.`}
      </p>
      {faulty && <p class="notice warning">Correct {faulty.name || "Unsorted"} first.</p>}
      <label class="row">
        Put them in
        <select
          value={choices.indexOf(allIn)}
          onChange={(event) => {
            const choice = choices[Number(event.currentTarget.value)] ?? null;
            setAllIn(choice);
            edit(startPlan(proposal, choice));
          }}
        >
          {choices.map((choice, index) => (
            <option key={choice} value={index}>
              {choice === null ? "The deployments that their folders show" : choice || "Unsorted"}
            </option>
          ))}
        </select>
      </label>
      <datalist id={KNOWN_NAMES}>
        {[...names].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <ul class="card flush planned">
        {deployments.map((deployment) => (
          <DeploymentCard
            key={deployment.files[0]?.path}
            deployment={deployment}
            edit={edit}
            isNew={!names.has(deployment.name) && deployment.alreadyCounted === undefined}
          />
        ))}
      </ul>
    </section>
  );
}
