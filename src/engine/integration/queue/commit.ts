import { commitTree, type NewCommit, signsCommits } from "../../../host/git/commits.ts";
import { GitError, type GitOptions } from "../../../host/git/git.ts";
import type { Environment, RunResult } from "../../../host/program.ts";
import type { NeedKind } from "../../contract/statuses.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { trailersFor, withTrailers } from "./message.ts";
import { queueMark } from "./scratch.ts";

/** Something that no agent can put right and no retry will: the task or workflow waits for a person. */
export class NeedsPerson extends Error {
  constructor(
    cause: string,
    readonly kind: NeedKind = "fault",
  ) {
    super(cause.replace(/\.?$/, "."));
  }
}

const SIGNING_FAILURE =
  /failed to sign|failed to write commit object|gpg failed|user\.signingkey|Couldn't load public key/i;

export function commitLimits(runtime: Runtime, signal?: AbortSignal): GitOptions {
  return { timeoutMs: runtime.store.read().config.timeouts.commit * 1000, signal, env: queueMark(runtime) };
}

/** Throws if a commit failed for want of a person: a prompt that nobody answered, or a key that is not there. */
export function checkForPrompt({ timedOut, stderr }: RunResult): void {
  const remedy = "The work is saved. Unlock or fix the signing key";
  if (timedOut) {
    throw new NeedsPerson(
      `A commit timed out, on a signing prompt or a slow hook. ${remedy}, or raise timeouts.commit`,
    );
  }
  if (SIGNING_FAILURE.test(stderr)) {
    throw new NeedsPerson(`Signing a commit failed: ${stderr.trim().split("\n")[0]} ${remedy}`);
  }
}

export interface LastingCommit extends NewCommit {
  /** The phase whose work it is. */
  phase?: PhaseRecord;
  /** Git's variables for an author who is not the committer. */
  author?: Environment;
}

/** For commits that will be part of the target's history: with trailers, and signed if the repo signs. */
export async function commitForHistory(runtime: Runtime, commit: LastingCommit, signal?: AbortSignal): Promise<string> {
  const { git, store } = runtime;
  const [sign, message] = await Promise.all([
    signsCommits(git),
    withTrailers(git, commit.message, trailersFor(store.id, commit.phase)),
  ]);
  const limits = commitLimits(runtime, signal);
  try {
    return await commitTree(git, { ...commit, message, sign }, { ...limits, env: { ...limits.env, ...commit.author } });
  } catch (error) {
    if (error instanceof GitError) checkForPrompt(error.result);
    throw error;
  }
}
