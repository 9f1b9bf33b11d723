import { statSync } from "node:fs";
import { Git } from "../../host/git/git.ts";
import { branchTip } from "../../host/git/refs.ts";
import { Refusal } from "../../host/refusal.ts";
import { step } from "../contract/remedies.ts";
import type { Diff } from "../contract/shapes.ts";
import { readGateRuns } from "../integration/queue/gate.ts";
import { integrationBranch, phaseKey } from "../model/branches.ts";
import { describeCommands } from "../model/config.ts";
import { endedAt } from "../model/task.ts";
import { statusOf } from "../model/workflow.ts";
import type { Engine } from "../session/runtime.ts";
import { knownRepos } from "../store/repo.ts";
import { allStores, liveStores, RECORD_FILE, type WorkflowStore } from "../store/workflow-store.ts";
import { reviveSupervisors } from "../supervisor/presence.ts";
import { readAllCurrent, readCurrent, viewReport, viewWorkflow } from "../supervisor/views.ts";
import type { Handlers } from "./handler.ts";
import { locateRepo, locateWorkflow } from "./workflow/locate.ts";

const MAX_DIFF_LENGTH = 200_000;
/** A model's context is dearer than a terminal. */
const MAX_DIFF_LENGTH_FOR_MODEL = 40_000;

export async function diffOf(git: Git, from: string, to: string, forModel = false): Promise<Diff> {
  const range = [from, to, "--", ".", ":(exclude,glob).cosaw/*/**"];
  const plain = ["diff", "--no-color", "--no-ext-diff"];
  const [stat, diff] = await Promise.all([git.run([...plain, "--stat=120", ...range]), git.run([...plain, ...range])]);
  const limit = forModel ? MAX_DIFF_LENGTH_FOR_MODEL : MAX_DIFF_LENGTH;
  const command = describeCommands([["git", "diff", ...range]]);
  return { stat: stat.slice(-limit), diff: diff.slice(0, limit), truncated: diff.length > limit, command };
}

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
    const { base, gated, target, phases } = record;
    const git = new Git(store.repo.root, caller.env);
    const lastMerge = phases
      .flatMap(({ task }) => (task?.merge ? [task] : []))
      .sort((a, b) => (endedAt(a) ?? "").localeCompare(endedAt(b) ?? ""))
      .at(-1);
    const tip = (await branchTip(git, integrationBranch(store.id))) ?? gated?.commit ?? lastMerge?.merge?.to ?? base;
    // Against the target as it was when the two last met, so that other people's commits do not show.
    const theirs =
      statusOf(record) === "merged" || gated?.commit === tip
        ? (gated?.onto ?? base)
        : ((await branchTip(git, target)) ?? base);
    const from = (await git.ask(["merge-base", tip, theirs, base])) ?? base;
    return diffOf(git, from, tip, caller.viaTool);
  },

  async workflow_events(input, caller) {
    return (await locateWorkflow(caller, input)).events(input.limit ?? 200);
  },

  async workflow_gates(input, caller) {
    return readGateRuns(await locateWorkflow(caller, input), input.limit ?? 20);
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
