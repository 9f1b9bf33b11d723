import { basename } from "node:path";
import type { Environment } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import { localModel } from "../model/source.ts";
import { type Knowledge, openKnowledge } from "../open.ts";
import { embedFor, indexRepo } from "./job.ts";
import type { IndexerJob, IndexerReply, IndexerRequest } from "./messages.ts";

function describeFailures(failures: ReadonlyMap<string, string>): string | undefined {
  const [first] = failures;
  if (!first) return undefined;
  const rest = failures.size > 1 ? ` Nor were ${failures.size - 1} more, which \`cosmix-mcp index\` lists.` : "";
  return `${basename(first[0])} was not indexed: ${first[1]}.${rest}`;
}

/** The process that `askIndexer` starts. It resolves when its parent is gone, however that went. */
export async function serveIndexer(env: Environment): Promise<void> {
  let knowledge: Knowledge | undefined;
  /** Runs over the files take turns, so that each finds the last one's work done. */
  let lastRun: Promise<unknown> = Promise.resolve();

  async function perform(job: IndexerJob): Promise<string | undefined> {
    knowledge ??= openKnowledge(env, localModel(env));
    const opened = knowledge;
    const run = lastRun.then(() => indexRepo(opened, job));
    lastRun = run.catch(() => {});
    const { counts, failures } = await run;
    // With nothing to cite, the model is not worth its download.
    const obstacle = counts.sections > 0 ? await embedFor(opened, job) : undefined;
    return [describeFailures(failures), obstacle].filter(Boolean).join(" ") || undefined;
  }

  process.on("message", async ({ id, job }: IndexerRequest) => {
    const reply: IndexerReply = { id, problem: await perform(job).catch(messageOf) };
    process.send?.(reply);
  });
  if (process.connected) await new Promise((resolve) => process.once("disconnect", resolve));
}
