import { mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { WorkflowId } from "../../../engine/contract/fields.ts";
import { type Engine, FencedClone } from "../../../engine/index.ts";
import { listFolder } from "../../../host/files.ts";
import { Refusal } from "../../../host/refusal.ts";
import { validate } from "../../../operation/validate.ts";
import { OneAtATime } from "../../one-at-a-time.ts";
import type { Entry, Launch } from "../protocol.ts";
import { checkRepoAllowed } from "../repo-url.ts";

/** Ended workflows whose last screens and gate output stay readable. Older ones are read from their checkpoints. */
const ENDED_KEPT = 20;

/** A worker's clones. None is the only copy of anything that was pushed, so each job begins with a new one. */
export class Clones {
  private readonly queue = new OneAtATime();
  private readonly inUse = new Set<string>();

  constructor(
    private readonly engine: Engine,
    private readonly folder: string,
    private readonly repoAllow: readonly string[],
  ) {}

  /** A workflow's folder has one user at a time: a run, a read of the ended workflow, or its removal. */
  using<T>(id: string, work: () => Promise<T>): Promise<T> {
    return this.queue.run(id, async () => {
      this.inUse.add(id);
      try {
        return await work();
      } finally {
        this.inUse.delete(id);
      }
    });
  }

  async create({ id, repo_url: url, target }: Launch, { report }: Entry): Promise<FencedClone> {
    checkRepoAllowed(url, this.repoAllow);
    const clone = this.at(id);
    await clone.remove();
    mkdirSync(join(this.folder, id), { recursive: true });
    await clone.cloneFrom(url, report.workflow.target || target);
    return clone;
  }

  /** An ended workflow as it was last pushed: the clone that ran it if that is here, or else a new one. */
  async ended(entry: Entry, readLaunch: () => Promise<Launch>): Promise<FencedClone> {
    const kept = this.at(entry.report.workflow.id);
    if ((await kept.pushedCheckpoint()) === entry.checkpoint) return kept;
    const clone = await this.create(await readLaunch(), entry);
    const checkpoint = await clone.fetchCheckpoint();
    if (!checkpoint) throw new Refusal("not_found", `The remote has no checkpoint of workflow ${clone.id}.`);
    await clone.openToRead(checkpoint);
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
    await Promise.all(oldest.map((id) => this.using(id, () => this.remove(id))));
  }

  private at(id: string): FencedClone {
    return new FencedClone(this.engine, join(this.folder, validate(WorkflowId, id), "repo"), id);
  }

  private async remove(id: string): Promise<void> {
    await this.at(id).remove();
    rmSync(join(this.folder, id), { recursive: true, force: true });
  }
}
