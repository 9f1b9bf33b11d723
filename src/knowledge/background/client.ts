import { type Environment, start } from "../../host/program.ts";
import type { IndexerJob, IndexerReply, IndexerRequest } from "./messages.ts";

const STOPPED = "The background indexer stopped early. What it had indexed is kept, and the next launch goes on.";

/** One for each environment, so that tasks which launch together share one model. */
const running = new Map<string, Indexer>();

/** A child that lives while it has a job, and never longer than this process. */
class Indexer {
  private readonly child: Bun.Subprocess;
  private readonly waiting = new Map<number, (problem: string | undefined) => void>();
  private lastId = 0;

  constructor(
    command: readonly string[],
    env: Environment,
    private readonly key: string,
  ) {
    // On Linux, a process that lowers its own priority lowers only one thread's.
    this.child = start(["nice", "-n", "10", ...command], {
      env,
      stdio: ["ignore", "ignore", "ignore"],
      ipc: (reply: IndexerReply) => this.settle(reply),
    });
    process.on("exit", this.stop);
    void this.child.exited.then(() => {
      for (const id of this.waiting.keys()) this.settle({ id, problem: STOPPED });
    });
  }

  ask(job: IndexerJob): Promise<string | undefined> {
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    const request: IndexerRequest = { id: ++this.lastId, job };
    this.waiting.set(request.id, resolve);
    this.child.send(request);
    return promise;
  }

  private settle({ id, problem }: IndexerReply): void {
    const resolve = this.waiting.get(id);
    if (!resolve) return;
    this.waiting.delete(id);
    if (this.waiting.size === 0) this.stop();
    resolve(problem);
  }

  /** All that it writes is in transactions, so it can be killed at any point. */
  private readonly stop = (): void => {
    running.delete(this.key);
    process.off("exit", this.stop);
    this.child.kill("SIGKILL");
  };
}

/** Resolves when the job is done, with what could not be. */
export function askIndexer(command: readonly string[], env: Environment, job: IndexerJob): Promise<string | undefined> {
  const key = JSON.stringify(env);
  const indexer = running.get(key) ?? new Indexer(command, env, key);
  running.set(key, indexer);
  return indexer.ask(job);
}
