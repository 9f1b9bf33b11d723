import { commitTree } from "../../../host/git/commits.ts";
import { isAncestor, treeOfCommit } from "../../../host/git/refs.ts";
import { phaseKey } from "../../model/branches.ts";
import { describeCommands } from "../../model/config.ts";
import type { Run } from "../../model/evidence.ts";
import { checksOfMerged, landsAfter } from "../../model/phases.ts";
import { nextReviewStep } from "../../model/review.ts";
import { type Event, transition } from "../../model/transition.ts";
import { taskOf, type WorkflowRecord, wayOf } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { destinationOf } from "../destinations/index.ts";
import { runChecks } from "../judging/checks.ts";
import { treeToLand } from "../landing/recorded.ts";
import { asEnded } from "../portable/snapshot.ts";
import { type Account, accountOf, type Merge } from "./account.ts";
import { forgetPass, type GateRequest, type GateVerdict, runGate } from "./gate.ts";

/**
 * Merges that complete their workflow get the last gate at once, on the tree that will land if all goes well. Landing
 * takes nothing on trust: it builds its own tree, and finds this pass only if that is the very same.
 */

async function hopedFor(runtime: Runtime, merge: Merge, gated: string): Promise<Account> {
  const tree = await treeOfCommit(runtime.git, merge.to);
  const { runs: earlier = [] } = taskOf(runtime.store.read(), merge.session);
  const runs: Run[] = [
    ...earlier.filter(({ what }) => what === "check_on_base"),
    { what: "gate", tree: gated, passed: true },
    ...(merge.phase.checks ?? []).map(
      (check): Run => ({ what: "check", command: describeCommands([check]), tree, passed: true }),
    ),
  ];
  return accountOf(runtime, merge, { flaky: false, runs });
}

interface Foreseen {
  record: WorkflowRecord;
  /** The merges' reports, by their paths in the record's folder. */
  reports: Map<string, string>;
}

async function foresee(runtime: Runtime, merges: readonly Merge[], tree: string): Promise<Foreseen> {
  const reports = new Map<string, string>();
  const events: Event[] = [];
  for (const merge of merges) {
    const { facts, report, event } = await hopedFor(runtime, merge, tree);
    reports.set(`reports/${phaseKey(merge.phase)}.md`, report);
    events.push({ type: "task_noted", session: merge.session, facts }, event);
  }
  const before = runtime.store.read();
  return { record: events.reduce((record, event) => transition(record, event, before.updated_at), before), reports };
}

/** Undefined if something else comes before the landing: another phase, a reviewer, or a target that has moved. */
export async function gateAsLanding(
  runtime: Runtime,
  merges: readonly Merge[],
  { commit: work, subject, signal }: Omit<GateRequest, "commands">,
): Promise<GateVerdict | undefined> {
  const { git, store } = runtime;
  const sessions = merges.map(({ session }) => session);
  if (!landsAfter(store.read(), sessions)) return undefined;
  const tree = await treeOfCommit(git, work);
  const { record, reports } = await foresee(runtime, merges, tree);
  if (nextReviewStep(record, tree).is !== "approved") return undefined;
  // If the target cannot be read, landing says so.
  const target = await destinationOf(runtime, signal)
    .tip()
    .catch(() => undefined);
  if (!target || !(await isAncestor(git, target, work))) return undefined;

  const ended = asEnded(record, wayOf(record) === "merge" ? "merged" : "ready");
  const recorded = record.config.record === "commit" && (await treeToLand(runtime, work, ended, reports));
  const commit = recorded
    ? await commitTree(git, { tree: recorded, parents: [work], message: "Add the record" })
    : work;
  const request = { commit, commands: record.config.gate, subject, clean: true, signal };
  const verdict = await runGate(runtime, { ...request, trustsRed: true });
  if (!verdict.passed) return verdict;
  // Landing's checks may need what the gate has built, and this checkout will be gone by then.
  const { red, flaky } = await runChecks(runtime, checksOfMerged(record), { ...request, subject: "landing" });
  if (red.length > 0) await forgetPass(runtime, request);
  return { ...verdict, flaky: verdict.flaky || flaky };
}
