import { isAncestor } from "../../../host/git/refs.ts";
import { run } from "../../../host/program.ts";
import { messageOf } from "../../../host/refusal.ts";
import { integrationBranch, phaseKey } from "../../model/branches.ts";
import { describeCommands } from "../../model/config.ts";
import { remarksOnWorkflow } from "../../model/evidence.ts";
import { checksOfMerged } from "../../model/phases.ts";
import { describeVerdict, reviewsOf } from "../../model/review.ts";
import type { Gated, WorkflowRecord } from "../../model/workflow.ts";
import { isSandboxed } from "../../model/workflow.ts";
import { paragraphs } from "../../session/prompts/compose.ts";
import type { Runtime } from "../../session/runtime.ts";
import { isPrivate } from "../portable/private-config.ts";
import { withoutPaths, withoutSecrets } from "../portable/scrub.ts";
import { NeedsPerson } from "../queue/commit.ts";
import type { Destination } from "./destination.ts";
import { NETWORK_TIMEOUT_MS, remoteOf, targetTip } from "./upstream.ts";

/** GitHub takes 65,536 characters, and one argument 128 KiB. */
const LONGEST_BODY = 30_000;
const LONGEST_TITLE = 200;
const PULL_REQUEST_URL = /https?:\/\/\S+\/pull\/\d+/;

async function bodyOf(runtime: Runtime, record: WorkflowRecord, notes: readonly string[]): Promise<string> {
  const { gate } = record.config;
  const reports = record.phases.flatMap((phase) => runtime.store.readDocument("reports", phaseKey(phase)) ?? []);
  const named = isPrivate(record.config, "gate") ? "The gate" : `\`${describeCommands(gate)}\``;
  const checked = gate.length > 0 ? `${named} passed on this tree.` : "It is ungated: the repo has no gate.";
  const checks = checksOfMerged(record);
  const review = reviewsOf(record).at(-1)?.verdict;
  // What a person should know comes first, where a long body is not cut.
  const body = paragraphs(
    `Made by the COSAW workflow \`${record.id}\`. ${checked} Its agents ran ${isSandboxed(record) ? "in a" : "with no"} sandbox.`,
    record.issue_url && `Closes ${record.issue_url}`,
    checks.length > 0 &&
      `These checks passed on it:\n\n${checks.map((check) => `    ${describeCommands([check])}`).join("\n")}`,
    review && `The reviewer's verdict is ${review.verdict}: ${describeVerdict(review)}`,
    ...notes,
    ...remarksOnWorkflow(record),
    "---",
    ...reports.map((report) => `#${report.trimEnd()}`),
  );
  return withoutPaths(runtime)((await withoutSecrets(runtime))(body)).slice(0, LONGEST_BODY);
}

async function gh({ store, env }: Runtime, args: string[], signal?: AbortSignal): Promise<string> {
  const options = {
    cwd: store.repo.root,
    env: { ...env, GH_PROMPT_DISABLED: "1" },
    timeoutMs: NETWORK_TIMEOUT_MS,
    signal,
  };
  const { code, stdout, stderr } = await run(["gh", ...args], options).catch((error) => ({
    code: 1,
    stdout: "",
    stderr: messageOf(error),
  }));
  // A pull request that was opened just before a crash: gh names it in its complaint.
  if (code === 0 || /already exists/.test(stderr)) return stdout + stderr;
  throw new NeedsPerson(
    `The branch is pushed, but gh ${args[0]} ${args[1]} failed: ${stderr.trim().split("\n")[0]} Put that right (gh auth status)`,
  );
}

/** Feedback may come after the pull request was merged or closed, and then needs a new one. */
async function isOpen(runtime: Runtime, url: string, signal?: AbortSignal): Promise<boolean> {
  const state = await gh(runtime, ["pr", "view", url, "--json", "state"], signal).catch(() => "");
  return !/"(MERGED|CLOSED)"/.test(state);
}

/** Gets the gated branch onto the remote, never by force. */
export type BranchPush = (
  runtime: Runtime,
  gated: Gated,
  record: WorkflowRecord,
  signal?: AbortSignal,
) => Promise<void>;

export const pushBranch: BranchPush = async ({ git }, _, record, signal) => {
  const branch = integrationBranch(record.id);
  const remote = await remoteOf(git, record.target);
  const pushed = await git.attempt(["push", "--quiet", "--", remote, `refs/heads/${branch}:refs/heads/${branch}`], {
    timeoutMs: NETWORK_TIMEOUT_MS,
    signal,
  });
  if (pushed.code !== 0) {
    throw new NeedsPerson(
      `Pushing ${branch} to ${remote} failed: ${pushed.stderr.trim() || "it timed out."} Put that right`,
    );
  }
};

/** Opens the branch's pull request, or brings that up to date. Returns its address. */
async function publish(
  runtime: Runtime,
  record: WorkflowRecord,
  notes: readonly string[],
  signal?: AbortSignal,
): Promise<string> {
  const branch = integrationBranch(record.id);
  const body = ["--body", await bodyOf(runtime, record, notes)];
  if (record.pr_url && (await isOpen(runtime, record.pr_url, signal))) {
    await gh(runtime, ["pr", "edit", record.pr_url, ...body], signal);
    return record.pr_url;
  }
  const title = (await withoutSecrets(runtime))(record.purpose).replace(/\s+/g, " ").slice(0, LONGEST_TITLE);
  const said = await gh(
    runtime,
    ["pr", "create", "--base", record.target, "--head", branch, "--title", title, ...body],
    signal,
  );
  return said.match(PULL_REQUEST_URL)?.[0] ?? said.trim();
}

/** The target is upstream's, and only a person's merge of the pull request moves it. */
export function pullRequest(runtime: Runtime, push: BranchPush, signal?: AbortSignal): Destination {
  const { git, store } = runtime;
  const tip = (): Promise<string> => targetTip(git, store.read());
  return {
    tip,
    async deliver(gated, finalRecord) {
      await push(runtime, gated, finalRecord, signal);
      const url = await publish(runtime, store.read(), gated.notes ?? [], signal);
      store.apply({ type: "pull_request_opened", url });
      return { is: "waiting", need: "pull_request", cause: `The pull request is open: ${url}` };
    },
    holds: async (commit) => isAncestor(git, commit, await tip()),
  };
}
