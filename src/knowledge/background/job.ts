import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { UNATTENDED } from "../../operation/operation.ts";
import { repoDomain } from "../domain.ts";
import type { IndexRun } from "../indexing/index-run.ts";
import { filesIn, indexFiles } from "../indexing/workspace.ts";
import type { Knowledge } from "../open.ts";
import { realPath } from "../paths.ts";
import type { IndexerJob } from "./messages.ts";

/** Nobody asked for this run, so it drops only files that are gone: an ignored folder may have been indexed on purpose. */
export async function indexRepo({ backend, settings }: Knowledge, job: IndexerJob): Promise<IndexRun> {
  const [repo, checkout] = [realPath(job.repo), realPath(job.checkout)];
  const found = await filesIn(checkout, settings);
  const documents = found.filter(({ selection }) => selection === "document" || selection === "if_prose");
  const domain = repoDomain(repo, settings).name;
  const files =
    repo === checkout
      ? documents
      : documents.map((file) => ({ ...file, domain, path: join(repo, relative(checkout, file.location)) }));
  const isGone = (path: string): boolean => !existsSync(join(checkout, relative(repo, path)));
  return indexFiles(backend, { folder: repo, files, isWanted: isGone }, UNATTENDED);
}

/** The tasks come first, since a launch may be moments away. Returns the reason if briefs must do without meaning. */
export async function embedFor({ backend, settings }: Knowledge, job: IndexerJob): Promise<string | undefined> {
  if (!backend.tasks || settings.env.COSMIX_MODEL === "off") return undefined;
  const obstacle = await backend.tasks.prepare(job.tasks, UNATTENDED);
  if (obstacle) return `Briefs are matched to documents by words alone. ${obstacle}`;
  const hasWork = job.embedsDocuments && backend.pendingVectors() > 0;
  return hasWork ? (await backend.embedPending(UNATTENDED)).notice : undefined;
}
