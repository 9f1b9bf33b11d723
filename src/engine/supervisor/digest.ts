import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { listFolder, readJsonIfWhole, writeJson } from "../../host/files.ts";
import { acquireLock } from "../../host/flock.ts";
import { willGoOn } from "../contract/backlog.ts";
import type { KnownRepo } from "../contract/home.ts";
import { placeOf } from "../model/backlog.ts";
import { costOf, isQueued, statusOf, type WorkflowRecord } from "../model/workflow.ts";
import type { Runtime } from "../session/runtime.ts";
import { shortHash } from "../store/owner.ts";
import { repoAt } from "../store/repo.ts";
import { findRecord, WorkflowStore } from "../store/workflow-store.ts";
import { repoAsStarted } from "./across-repos.ts";
import { type News, post } from "./webhook.ts";

/** One message for all that a user has queued, in every repo, once none of it can go further by itself. */

type Entry = Pick<KnownRepo, "root" | "git_dir"> & {
  id: string;
  /** How the last digest said that it stood. */
  told?: string;
};

function folderOf(home: string): string {
  return join(home, "digest");
}

export function listForDigest({ repo, id }: WorkflowStore): void {
  const entry: Entry = { root: repo.root, git_dir: repo.gitDir, id };
  writeJson(join(folderOf(repo.home), `${id}-${shortHash(repo.gitDir)}.json`), entry, { durable: true });
}

function standing(record: WorkflowRecord): string {
  return isQueued(record) ? "not begun" : statusOf(record).replace("_", " ");
}

function digestOf(listed: readonly { record: WorkflowRecord; root: string }[]): News {
  const groups = Map.groupBy(listed, ({ record }) => standing(record));
  const cost = listed.reduce((sum, { record }) => sum + costOf(record), 0);
  const counts = [...groups].map(([status, some]) => `${some.length} ${status}`);
  // What did not land comes first, where a long message is not cut.
  const lines = listed
    .toSorted((a, b) => Number(standing(a.record) === "merged") - Number(standing(b.record) === "merged"))
    .map(({ record, root }) => `${standing(record)}: ${record.purpose} (${basename(root)})`);
  return {
    event: "digest",
    title: `The backlog has drained: ${counts.join(", ")}. Cost: $${cost.toFixed(2)}`,
    message: lines.join("\n"),
    path: "/",
    workflows: listed.map(({ record }) => ({ id: record.id, status: statusOf(record) })),
  };
}

export async function sendDigestIfDrained(runtime: Runtime): Promise<void> {
  const repo = repoAsStarted(runtime);
  const folder = folderOf(repo.home);
  if (listFolder(folder).length === 0) return;
  using _lock = await acquireLock(`${folder}.lock`);
  const listed = listFolder(folder).flatMap((name) => {
    const entry = readJsonIfWhole<Entry>(join(folder, name));
    const store = entry && new WorkflowStore(repoAt(entry, repo.env), entry.id);
    const record = store?.readIfAble();
    return store && record ? { entry, record, repo: store.repo, root: store.repo.root, file: join(folder, name) } : [];
  });
  const goesOn = listed.some((each) =>
    willGoOn(placeOf(each.record), (id) => {
      const named = findRecord(each.repo, id);
      return named && placeOf(named);
    }),
  );
  if (goesOn || listed.every(({ entry, record }) => entry.told === standing(record))) return;
  await post(runtime, digestOf(listed.toSorted((a, b) => a.record.created_at.localeCompare(b.record.created_at))));
  for (const { file, entry, record } of listed) {
    // One that a person may yet set going belongs in the next digest too.
    if (record.state.is === "ended") rmSync(file, { force: true });
    else writeJson(file, { ...entry, told: standing(record) });
  }
}
