import { rmSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, readText, writeAtomically, writeJson } from "../../host/files.ts";
import { type Repo, wake } from "./repo.ts";

/** The files through which a fleet worker and the supervisor of one of its clones talk. */

export interface FenceNote {
  /** What knowledge is filed under. It is the same for every clone of one remote. */
  project: string;
}

function pathOf(repo: Repo, name: string): string {
  return join(repo.live, "fence", name);
}

/** From now on the clone's work goes to its remote, and the worker says when `notify` runs. */
export function markFenced(repo: Repo, note: FenceNote): void {
  writeJson(pathOf(repo, "note.json"), note, { durable: true });
}

export function readFenceNote(repo: Repo): FenceNote | undefined {
  return readJsonIfWhole(pathOf(repo, "note.json"));
}

/** The supervisor asks before each push. Returns a test of whether the worker has agreed. */
export function askToPush(repo: Repo): () => boolean {
  const request = crypto.randomUUID();
  writeAtomically(pathOf(repo, "asked"), request);
  wake(repo.live);
  return () => readText(pathOf(repo, "allowed")) === request;
}

/** The request that has not been answered, if there is one. */
export function openRequest(repo: Repo): string | undefined {
  const request = readText(pathOf(repo, "asked"));
  return request === readText(pathOf(repo, "allowed")) ? undefined : request;
}

export function allowPush(repo: Repo, request: string): void {
  writeAtomically(pathOf(repo, "allowed"), request);
}

/** Why the supervisor cannot reach the remote, for as long as it keeps trying. */
export function noteTrouble(repo: Repo, trouble: string | undefined): void {
  if (trouble) writeAtomically(pathOf(repo, "trouble"), trouble);
  else rmSync(pathOf(repo, "trouble"), { force: true });
}

export function readTrouble(repo: Repo): string | undefined {
  return readText(pathOf(repo, "trouble"));
}
