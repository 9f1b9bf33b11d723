import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listFiles } from "../../../host/files.ts";
import type { Git } from "../../../host/git/git.ts";
import { branchTip, fastForward, isAncestor, listRefs, resolveCommit, setBranch } from "../../../host/git/refs.ts";
import { readFolder } from "../../../host/git/trees.ts";
import { branchOf, checkpointBranch, integrationBranch } from "../../model/branches.ts";
import { isMerged } from "../../model/phases.ts";
import type { WorkflowRecord } from "../../model/workflow.ts";
import { statusOf, tasksOf } from "../../model/workflow.ts";
import { decodeRecord, parseStoredRecord } from "../../store/record-format.ts";
import type { Repo } from "../../store/repo.ts";
import { RECORD_FILE, WorkflowStore } from "../../store/workflow-store.ts";
import { checkNames, snapshotFolder } from "./snapshot.ts";

/** A snapshot that this clone can see. */
export interface Source {
  files: Map<string, string>;
  record: WorkflowRecord;
  /** The checkpoint commit that it came from, if any. */
  checkpoint?: string;
}

/** A branch's tips, here and among the remote-tracking branches, newest first. */
async function tipsOf(git: Git, branch: string): Promise<string[]> {
  const refs = await listRefs(git, `refs/heads/${branch}`, `refs/remotes/*/${branch}`);
  return (await Promise.all(refs.map((ref) => resolveCommit(git, ref)))).filter((tip) => tip !== undefined);
}

function sourceOf(files: Map<string, string>, id: string, checkpoint?: string): Source[] {
  const text = files.get(RECORD_FILE);
  if (text === undefined) return [];
  const stored = parseStoredRecord(text, `The record of ${id}`);
  checkNames(stored, id);
  return [{ files, record: decodeRecord(stored), checkpoint }];
}

/** By the work done, and only then by the time, since hosts' clocks differ. */
function compareProgress(a: WorkflowRecord, b: WorkflowRecord): number {
  const merged = ({ phases }: WorkflowRecord): number => phases.filter(isMerged).length;
  return a.iteration - b.iteration || merged(a) - merged(b) || a.updated_at.localeCompare(b.updated_at);
}

export function isFurtherOn(snapshot: WorkflowRecord, live: WorkflowRecord): boolean {
  return compareProgress(snapshot, live) > 0;
}

export async function newestSource(repo: Repo, git: Git, id: string): Promise<Source | undefined> {
  const sources: Source[] = [];
  const read = (commit: string): Promise<Map<string, string>> =>
    readFolder(git, commit, snapshotFolder(id)).catch(() => new Map());
  for (const tip of await tipsOf(git, checkpointBranch(id))) sources.push(...sourceOf(await read(tip), id, tip));
  for (const tip of await tipsOf(git, integrationBranch(id))) sources.push(...sourceOf(await read(tip), id));
  const { folder } = new WorkflowStore(repo, id, true);
  const names = listFiles(folder);
  sources.push(...sourceOf(new Map(names.map((name) => [name, readFileSync(join(folder, name), "utf8")])), id));

  return sources.toSorted((a, b) => compareProgress(b.record, a.record))[0];
}

/**
 * Makes a branch what the record knows it as, or what it has grown into since. A tip that has gone another way is
 * kept under another name.
 */
async function restoreBranch(git: Git, branch: string, recorded: string | undefined): Promise<void> {
  const wanted = recorded && (await resolveCommit(git, recorded));
  const own = await branchTip(git, branch);
  if (wanted && own && !(await isAncestor(git, wanted, own)) && !(await isAncestor(git, own, wanted))) {
    await git.run(["branch", "--move", branch, `${branch}-superseded-${own.slice(0, 7)}`]);
  }
  for (const commit of [wanted, ...(await tipsOf(git, branch))].filter((each) => each !== undefined)) {
    const tip = await branchTip(git, branch);
    if (!tip) await setBranch(git, branch, commit);
    else if (tip !== commit && (await isAncestor(git, tip, commit))) await fastForward(git, branch, commit);
  }
}

export async function restoreBranches(git: Git, { record, checkpoint }: Source): Promise<void> {
  const { id, target } = record;
  if (!(await branchTip(git, target))) await restoreBranch(git, target, undefined);
  if (statusOf(record) === "merged") return;
  await restoreBranch(git, integrationBranch(id), checkpoint && `${checkpoint}^1`);
  await restoreBranch(git, checkpointBranch(id), checkpoint);
  for (const { session, saved, state } of tasksOf(record)) {
    if (state.is !== "merged") await restoreBranch(git, branchOf(record, session), saved);
  }
}
