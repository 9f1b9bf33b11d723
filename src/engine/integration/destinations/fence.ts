import { commitTree } from "../../../host/git/commits.ts";
import { type Git, GitError, WITHOUT_HOOKS } from "../../../host/git/git.ts";
import { isAncestor, resolveCommit } from "../../../host/git/refs.ts";
import { checkpointBranch } from "../../model/branches.ts";
import { NETWORK_TIMEOUT_MS } from "./upstream.ts";

const NETWORK = { timeoutMs: NETWORK_TIMEOUT_MS };
/** A push also fails while another holds a ref's lock, and looks like a refusal until that one is through. */
const PUSH_TRIES = 3;
const PUSH_PAUSE_MS = 200;

/** Somebody else has moved the checkpoint branch, so nothing that this clone pushes will be taken. */
export class FencedOut extends Error {
  override readonly name = "FencedOut";
}

export class PushFailed extends Error {
  override readonly name = "PushFailed";
}

export interface BranchUpdate {
  branch: string;
  commit: string;
}

export type PushOutcome = { result: "pushed" | "behind" } | { result: "refused"; objection: string };

/**
 * A workflow's branches on the remote, where the checkpoint branch is also the fence. Every push is atomic, is
 * never forced, and moves that branch forward. A new holder moves it first, so the remote itself turns away
 * whatever an earlier holder still sends, however long ago that one last checked its lease.
 */
export class Fence {
  private readonly branch: string;

  constructor(
    private readonly git: Git,
    private readonly id: string,
  ) {
    this.branch = checkpointBranch(id);
  }

  tip(branch: string): Promise<string | undefined> {
    return resolveCommit(this.git, `refs/remotes/origin/${branch}`);
  }

  /** The checkpoint that the remote was last seen to have. */
  checkpoint(): Promise<string | undefined> {
    return this.tip(this.branch);
  }

  /** Fetches the workflow's branches, and one more. Returns the checkpoint, if there is one. */
  async fetch(also?: string): Promise<string | undefined> {
    // As patterns, which git does not mind matching nothing.
    const patterns = [`cosaw/${this.id}/*`, ...(also ? [`${also}*`] : [])];
    const refspecs = patterns.map((pattern) => `+refs/heads/${pattern}:refs/remotes/origin/${pattern}`);
    await this.git.run(["fetch", "--quiet", "--no-tags", "--no-auto-gc", "origin", ...refspecs], NETWORK);
    return this.tip(this.branch);
  }

  /** Moves the fence on from a checkpoint, to one that holds the same and that no earlier holder has seen. */
  async claim(checkpoint: string, host: string): Promise<string> {
    const commit = await commitTree(this.git, {
      tree: `${checkpoint}^{tree}`,
      // A checkpoint's first parent is the merged work.
      parents: [`${checkpoint}^1`, checkpoint],
      message: `Take over workflow ${this.id} on ${host}\n\nClaim: ${crypto.randomUUID()}\n`,
    });
    await this.pushCheckpoint(commit);
    return commit;
  }

  async pushCheckpoint(checkpoint: string, update?: BranchUpdate): Promise<void> {
    const outcome = await this.push(checkpoint, update);
    if (outcome.result === "refused") throw new PushFailed(`The remote refused a checkpoint: ${outcome.objection}`);
    // A reviewer has added to the branch. Their commits stay, and the checkpoint holds ours.
    if (outcome.result === "behind") await this.pushCheckpoint(checkpoint);
  }

  /** Moves the checkpoint and another branch together, or neither. `behind` means that the other has moved. */
  async push(checkpoint: string, update?: BranchUpdate): Promise<PushOutcome> {
    const updates = [{ branch: this.branch, commit: checkpoint }, ...(update ? [update] : [])];
    const refspecs = updates.map(({ branch, commit }) => `${commit}:refs/heads/${branch}`);
    const command = [...WITHOUT_HOOKS, "push", "--quiet", "--atomic", "origin", ...refspecs];
    for (let attempt = 1; ; attempt++) {
      const result = await this.git.attempt(command, NETWORK);
      if (result.code === 0) return this.notePushed(updates);
      const outcome = await this.explainFailure(checkpoint, update);
      if (outcome) return outcome;
      if (attempt < PUSH_TRIES) await Bun.sleep(PUSH_PAUSE_MS * attempt);
      else if (result.stderr.includes("[remote rejected]")) return refusal(result.stderr);
      else throw new PushFailed(new GitError(command, result).message);
    }
  }

  /** A clone of a single branch keeps track of no other by itself. */
  private async notePushed(updates: readonly BranchUpdate[]): Promise<PushOutcome> {
    for (const { branch, commit } of updates)
      await this.git.run(["update-ref", `refs/remotes/origin/${branch}`, commit]);
    return { result: "pushed" };
  }

  /** By where the branches are now, not by git's words: a push can also succeed and lose its answer. */
  private async explainFailure(checkpoint: string, update?: BranchUpdate): Promise<PushOutcome | undefined> {
    const { git } = this;
    const fence = await this.fetch(update?.branch);
    if (fence === checkpoint) return { result: "pushed" };
    if (fence && !(await isAncestor(git, fence, checkpoint))) {
      throw new FencedOut(`Another worker has moved ${this.branch}.`);
    }
    const tip = update && (await this.tip(update.branch));
    if (!update || !tip || (await isAncestor(git, tip, update.commit))) return undefined;
    return (await isAncestor(git, update.commit, tip)) ? this.push(checkpoint) : { result: "behind" };
  }
}

function refusal(stderr: string): PushOutcome {
  const said = stderr.split("\n").filter((line) => /^remote: +\S|\[remote rejected\]/.test(line));
  return { result: "refused", objection: said.join(" ").replace(/\s+/g, " ").trim() };
}
