import { statSync } from "node:fs";
import { Git } from "../../host/git/git.ts";
import { Refusal } from "../../host/refusal.ts";
import { step } from "../contract/remedies.ts";
import { readGateRuns, readRedLog, recentAndRedRuns } from "../integration/queue/gate-runs.ts";
import { runningGates } from "../integration/queue/under-way.ts";
import { phaseKey } from "../model/branches.ts";
import type { Engine } from "../session/runtime.ts";
import { knownRepos } from "../store/repo.ts";
import { allStores, liveStores, RECORD_FILE, type WorkflowStore } from "../store/workflow-store.ts";
import { reviveSupervisors } from "../supervisor/presence.ts";
import { readAllCurrent, readCurrent, viewReport, viewWorkflow } from "../supervisor/views.ts";
import { diffOf, LONGEST_FOR_MODEL } from "./changes/diff.ts";
import { rangeOfIteration, rangeOfWorkflow } from "./changes/ranges.ts";
import type { Handlers } from "./handler.ts";
import { locateRepo, locateWorkflow } from "./workflow/locate.ts";

async function everyLiveStore({ env }: Engine): Promise<WorkflowStore[]> {
  const repos = knownRepos(env);
  await Promise.all(repos.map(reviveSupervisors));
  return repos.flatMap(liveStores);
}

type Names =
  | "workflow_list"
  | "workflow_changes"
  | "workflow_get"
  | "workflow_diff"
  | "workflow_events"
  | "workflow_gates"
  | "workflow_gate_log"
  | "phase_list"
  | "phase_brief";

export const readingHandlers: Handlers<Names> = {
  async workflow_list({ all, repo }, caller) {
    const stores = all ? await everyLiveStore(caller) : allStores(await locateRepo(caller, repo));
    return (await readAllCurrent(caller, stores)).map(viewWorkflow);
  },

  async workflow_changes({ since, repo }, caller) {
    const from = since === undefined ? 0 : Date.parse(since);
    if (Number.isNaN(from)) throw new Refusal("invalid", "Invalid input: since must be an ISO 8601 time.");
    const stores = repo ? liveStores(await locateRepo(caller, repo)) : await everyLiveStore(caller);
    // A file's time comes from a coarser clock than the record's, and may lag it slightly.
    const hasChanged = (store: WorkflowStore): boolean =>
      (statSync(store.path(RECORD_FILE), { throwIfNoEntry: false })?.mtimeMs ?? 0) + 50 >= from;
    return (
      await readAllCurrent(
        caller,
        stores.filter((store) => store.isActive() || hasChanged(store)),
      )
    ).map(viewReport);
  },

  async workflow_get(input, caller) {
    return viewWorkflow(await readCurrent(caller, await locateWorkflow(caller, input)));
  },

  async workflow_diff(input, caller) {
    const store = await locateWorkflow(caller, input);
    const record = store.read();
    const git = new Git(store.repo.root, caller.env);
    const range = await (input.iteration
      ? rangeOfIteration(git, record, input.iteration)
      : rangeOfWorkflow(git, record));
    return diffOf(git, range, { ...input, viaTool: caller.viaTool });
  },

  async workflow_events(input, caller) {
    return (await locateWorkflow(caller, input)).events(input.limit ?? 200);
  },

  async workflow_gates(input, caller) {
    const store = await locateWorkflow(caller, input);
    const runs = input.limit ? readGateRuns(store, input.limit) : recentAndRedRuns(store);
    return [...runs, ...(input.running ? runningGates(store) : [])];
  },

  async workflow_gate_log(input, caller) {
    const text = readRedLog(await locateWorkflow(caller, input), input.log);
    const shown = caller.viaTool ? text.slice(-LONGEST_FOR_MODEL) : text;
    return { text: shown, truncated: shown !== text };
  },

  async phase_list(input, caller) {
    return viewWorkflow(await readCurrent(caller, await locateWorkflow(caller, input))).phases;
  },

  async phase_brief(input, caller) {
    const store = await locateWorkflow(caller, input);
    const found = store.read().phases.find(({ phase }) => phase === input.phase);
    if (!found) {
      throw new Refusal("not_found", `Workflow ${store.id} has no phase ${input.phase}.`, [
        step("To list them,", "phase_list", store.id),
      ]);
    }
    return {
      phase: found.phase,
      slug: found.slug,
      brief: store.readDocument("briefs", phaseKey(found)) ?? "",
    };
  },
};
