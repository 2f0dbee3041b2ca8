import { corrections, type Proposal } from "../../campaign/plan";
import { type KnownDeployment, ProposalEditor } from "../../campaign/proposal";
import { mount } from "../../ui/mount";

/** Stands inside the page's form, which posts the corrections. */
function Folder({ proposal, deployments }: { proposal: Proposal; deployments: KnownDeployment[] }) {
  return (
    <ProposalEditor
      proposal={proposal}
      known={deployments}
      actions={(files, label) => (
        <>
          <input type="hidden" name="corrections" value={JSON.stringify(corrections(proposal, files))} />
          <button type="submit" class="primary" name="add" disabled={!files.length}>
            {label}
          </button>
        </>
      )}
    />
  );
}

mount("folder", Folder);
