import { mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { WorkflowId } from "../../../engine/contract/fields.ts";
import { NETWORK_TIMEOUT_MS } from "../../../engine/integration/landing/upstream.ts";
import { checkpointBranch } from "../../../engine/model/branches.ts";
import { tasksOf } from "../../../engine/model/workflow.ts";
import type { Engine } from "../../../engine/session/runtime.ts";
import { currentOwner } from "../../../engine/store/owner.ts";
import { releaseSessionName } from "../../../engine/store/sessions.ts";
import { listFolder } from "../../../host/files.ts";
import { Git } from "../../../host/git/git.ts";
import { branchTip, resolveCommit } from "../../../host/git/refs.ts";
import { Refusal } from "../../../host/refusal.ts";
import { validate } from "../../../operation/validate.ts";
import { Turns } from "../../turns.ts";
import type { Entry, Launch } from "../protocol.ts";
import { checkRepoAllowed } from "../repo-url.ts";
import { Clone } from "./clone.ts";

/** Ended workflows whose last screens and gate output stay readable. Older ones are read from their checkpoints. */
const ENDED_KEPT = 20;

/** A worker's clones. None is the only copy of anything that was pushed, so each turn begins with a new one. */
export class Clones {
  private readonly turns = new Turns();
  private readonly inUse = new Set<string>();

  constructor(
    private readonly engine: Engine,
    private readonly folder: string,
    private readonly repoAllow: readonly string[],
  ) {}

  /** A workflow's folder has one user at a time: a run, a read of the ended workflow, or its removal. */
  using<T>(id: string, work: () => Promise<T>): Promise<T> {
    return this.turns.take(id, async () => {
      this.inUse.add(id);
      try {
        return await work();
      } finally {
        this.inUse.delete(id);
      }
    });
  }

  async create({ id, repo_url: url, target }: Launch, { report }: Entry): Promise<Clone> {
    checkRepoAllowed(url, this.repoAllow);
    const clone = this.at(id);
    await this.remove(clone);
    mkdirSync(dirname(clone.root), { recursive: true });
    const branch = report.workflow.target || target;
    const options = ["--quiet", "--origin=origin", "--single-branch", ...(branch ? [`--branch=${branch}`] : [])];
    const outside = new Git(dirname(clone.root), this.engine.env);
    await outside.run(["clone", ...options, "--", url, clone.root], { timeoutMs: NETWORK_TIMEOUT_MS });
    if (await resolveCommit(clone.git, "HEAD")) return clone;
    throw new Refusal("invalid", `${url} has no commit on its default branch. Push one, or name a target.`);
  }

  /** An ended workflow as it was last pushed: the clone that ran it if that is here, or else a new one. */
  async ended(entry: Entry, readLaunch: () => Promise<Launch>): Promise<Clone> {
    const kept = this.at(entry.report.workflow.id);
    const tip = kept.store.exists() && (await branchTip(kept.git, checkpointBranch(kept.id)));
    if (tip === entry.checkpoint) return kept;
    const clone = await this.create(await readLaunch(), entry);
    const checkpoint = await clone.remote.fetch();
    if (!checkpoint) throw new Refusal("not_found", `The remote has no checkpoint of workflow ${clone.id}.`);
    await clone.resumeToRead(checkpoint);
    return clone;
  }

  /** Agents outlive a worker that is killed. Their workflows are redelivered, so they are working for nobody. */
  async stopLeftovers(): Promise<void> {
    await Promise.all(listFolder(this.folder).map((id) => this.using(id, () => this.at(id).stop())));
  }

  async prune(): Promise<void> {
    const ageOf = (id: string): number => statSync(join(this.folder, id)).mtimeMs;
    const idle = listFolder(this.folder).filter((id) => !this.inUse.has(id));
    const oldest = idle.sort((a, b) => ageOf(b) - ageOf(a)).slice(ENDED_KEPT);
    await Promise.all(oldest.map((id) => this.using(id, () => this.remove(this.at(id)))));
  }

  private at(id: string): Clone {
    return new Clone(this.engine, join(this.folder, validate(WorkflowId, id), "repo"), id);
  }

  private async remove(clone: Clone): Promise<void> {
    const { store, root } = clone;
    await clone.stop();
    const tasks = store.exists() ? tasksOf(store.read()) : [];
    for (const { session } of tasks) releaseSessionName(store.repo.home, session);
    for (const folder of [currentOwner(store.repo).worktrees, dirname(root)]) {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}
