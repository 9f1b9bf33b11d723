import type { Git } from "../../../host/git/git.ts";
import { branchTip, resolveCommit } from "../../../host/git/refs.ts";
import { Refusal } from "../../../host/refusal.ts";
import type { WorkflowRecord } from "../../model/workflow.ts";

export const NETWORK_TIMEOUT_MS = 300_000;

export async function remoteOf(git: Git, branch: string): Promise<string> {
  const configured = await git.ask(["config", `branch.${branch}.remote`]);
  return configured && configured !== "." ? configured : "origin";
}

/** Where a pull request's branch goes. With a fork, git's own settings say that this is another remote. */
export async function pushRemoteOf(git: Git, branch: string): Promise<string> {
  const chosen =
    (await git.ask(["config", `branch.${branch}.pushRemote`])) ?? (await git.ask(["config", "remote.pushDefault"]));
  return chosen ?? remoteOf(git, branch);
}

/** Fetches one branch, and returns its tip or git's objection. */
export async function fetchBranch(
  git: Git,
  remote: string,
  branch: string,
): Promise<{ tip?: string; problem: string }> {
  const tracking = `refs/remotes/${remote}/${branch}`;
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const result = await git.attempt([...fetch, "--", remote, `+refs/heads/${branch}:${tracking}`], {
    timeoutMs: NETWORK_TIMEOUT_MS,
  });
  const problem = result.timedOut ? "it timed out" : (result.stderr.trim().split("\n")[0] ?? "");
  return { tip: result.code === 0 ? await resolveCommit(git, tracking) : undefined, problem };
}

/** Where the target is now. For a pull request that is upstream, whatever the local branch holds. */
export async function targetTip(
  git: Git,
  { target, config }: Pick<WorkflowRecord, "target" | "config">,
): Promise<string> {
  if (config.land === "pr") {
    const remote = await remoteOf(git, target);
    const { tip, problem } = await fetchBranch(git, remote, target);
    if (tip) return tip;
    throw new Refusal(
      "unavailable",
      `Could not fetch ${target} from ${remote}, which land: pr starts from (${problem}).`,
    );
  }
  const tip = await branchTip(git, target);
  if (tip) return tip;
  if (await resolveCommit(git, "HEAD")) throw new Refusal("invalid", `There is no branch ${target} to land on.`);
  throw new Refusal("invalid", `${git.folder} has no commit yet. Make one first: git commit --allow-empty -m "Start"`);
}
