import type { Diff } from "../../engine/contract/diff.ts";
import type { Orchestrator } from "../orchestrator.ts";
import { type Address, numberIn } from "./form.ts";
import { alertsOf, allNeeds } from "./needs.ts";
import { Empty } from "./parts/blocks.tsx";
import { changesAt, FileGroup, type Source } from "./parts/file-list.tsx";
import { fragmentResponse, HEADERS, textResponse } from "./responses.ts";
import { taskPath, workflowPath } from "./text/paths.ts";

type Detail = (orchestrator: Orchestrator, address: Address) => Promise<Response>;

/** One file's changes, or one group of the list of files. */
async function partOfDiff(
  read: (options: { path?: string; files_only?: boolean }) => Promise<Diff>,
  source: Source,
  { path, group = "" }: Address,
): Promise<Response> {
  if (!path) return fragmentResponse(FileGroup({ diff: await read({ files_only: true }), group, source }));
  if (path.includes("\ufffd")) {
    return fragmentResponse(
      Empty({ children: "Its name is not UTF-8, so it cannot be shown here. Read it with cosaw-mcp diff." }),
    );
  }
  // Its grammars take longer to load than all the rest of the dashboard.
  const { FileChanges } = await import("./parts/file-changes.tsx");
  return fragmentResponse(FileChanges({ diff: await read({ path }) }));
}

/** What a page loads on demand, by its path. */
export const DETAILS: Record<string, Detail> = {
  "/workflows/:id/changes"({ workflows }, { id = "", ...address }) {
    const iteration = numberIn(address.iteration);
    return partOfDiff(
      (options) => workflows.read("workflow_diff", id, { ...options, iteration }),
      changesAt(workflowPath(id), iteration),
      address,
    );
  },

  "/tasks/:session/changes"({ tasks }, { session = "", ...address }) {
    return partOfDiff((options) => tasks.read("task_diff", session, options), changesAt(taskPath(session)), address);
  },

  async "/workflows/:id/gates/:log"({ workflows }, { id = "", log = "" }) {
    return textResponse(Bun.stripANSI((await workflows.read("workflow_gate_log", id, { log })).text));
  },

  /** For a hidden tab, which holds no stream. */
  async "/alerts"(orchestrator) {
    return Response.json(alertsOf(allNeeds(orchestrator)), { headers: HEADERS });
  },
};
