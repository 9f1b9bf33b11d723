import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Type } from "typebox";
import { listFiles, writeAtomically } from "../../../host/files.ts";
import { treeWithFolder } from "../../../host/git/trees.ts";
import { readLines } from "../../../host/json-lines.ts";
import { Refusal } from "../../../host/refusal.ts";
import { validate } from "../../../operation/validate.ts";
import { PhaseId, revision, SessionName, Slug, WorkflowId } from "../../contract/fields.ts";
import { phaseKey } from "../../model/branches.ts";
import { type Event, transition } from "../../model/transition.ts";
import type { Outcome, WorkflowRecord } from "../../model/workflow.ts";
import { tasksOf } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import type { StoredRecord } from "../../store/record-format.ts";
import { encodeRecord } from "../../store/record-format.ts";
import { RECORD_FILE } from "../../store/workflow-store.ts";
import { withoutPrivateSettings } from "./private-config.ts";
import { mapStrings, withoutPaths, withoutPrivateCommands, withoutSecrets } from "./scrub.ts";

const PORTABLE_FILES = new Bun.Glob(
  "{events.jsonl,{briefs,prompts,reports,handoffs,knowledge}/*.md,bus/**/*.{json,jsonl}}",
);
/** What people wrote is kept as they wrote it. */
const VERBATIM = /^(briefs|prompts)\//;

/** Whatever the repo's own attributes say, the files are stored as they are, and forges fold them in a review. */
const ATTRIBUTES = "* -text -filter -ident !working-tree-encoding !diff !merge linguist-generated gitlab-generated\n";
const GATE_OUTPUT = /<output>.*<\/output>/s;

export function snapshotFolder(id: string): string {
  return `.cosaw/${id}`;
}

export function isPortableFile(name: string): boolean {
  return PORTABLE_FILES.match(name) && !name.split("/").includes("..");
}

const Commit = Type.String({ pattern: "^[0-9a-f]{40,64}$" });
const NamedTask = Type.Object({
  session: SessionName,
  base: Type.Optional(Commit),
  saved: Type.Optional(Commit),
});
const Names = Type.Object({
  id: WorkflowId,
  target: revision("The target."),
  base: Commit,
  main: Type.Optional(NamedTask),
  reviews: Type.Optional(Type.Array(Type.Object({ from: Commit, commit: Commit, task: NamedTask }))),
  phases: Type.Array(
    Type.Object({
      phase: PhaseId,
      slug: Slug,
      repairs: Type.Optional(Commit),
      task: Type.Optional(NamedTask),
    }),
  ),
});

/** A snapshot has been through other people's hands, and its names are about to become paths and arguments. */
export function checkNames(record: StoredRecord, id: string): void {
  validate(Names, record, `The record of ${id}`);
  if (record.id !== id) {
    throw new Refusal("invalid", `The record in ${snapshotFolder(id)} is that of ${record.id}. Nothing was changed.`);
  }
}

/** The record as it will stand once the workflow has ended this way. */
export function asEnded(record: WorkflowRecord, status: "merged" | "ready"): WorkflowRecord {
  const outcome: Outcome =
    status === "merged" ? { status } : { status, need: record.config.land === "pr" ? "pull_request" : "review" };
  const events: Event[] = [
    { type: "ending_began", outcome },
    ...tasksOf(record).map(({ session }): Event => ({ type: "task_closed", session })),
    { type: "ended", outcome },
  ];
  // It cannot name the commit that is about to hold it.
  const gated = { commit: record.base, onto: record.base };
  const ended = events.reduce((before, event) => transition(before, event, record.updated_at), {
    ...record,
    gated,
  } as WorkflowRecord);
  return { ...ended, gated: record.gated };
}

export async function snapshotFiles(
  runtime: Runtime,
  record: WorkflowRecord,
  unwritten: ReadonlyMap<string, string> = new Map(),
): Promise<Map<string, string>> {
  const hideSecrets = await withoutSecrets(runtime);
  const [hidePaths, hideCommands] = [withoutPaths(runtime), withoutPrivateCommands(runtime)];
  const scrub = (text: string): string => hidePaths(hideSecrets(hideCommands(text)));
  const config = mapStrings(withoutPrivateSettings(record.config), (text) => hidePaths(hideSecrets(text)));
  const files = new Map([
    [RECORD_FILE, `${JSON.stringify({ ...mapStrings(encodeRecord(record), scrub), config }, null, 2)}\n`],
    [".gitattributes", ATTRIBUTES],
  ]);
  const repairBriefs = record.phases
    .filter(({ repairs, round }) => repairs ?? round)
    .map((phase) => `briefs/${phaseKey(phase)}.md`);
  for (const name of listFiles(runtime.store.folder).filter(isPortableFile)) {
    const path = runtime.store.path(name);
    if (name.endsWith(".jsonl")) {
      // A command's output can hold anything.
      const lines = readLines<object>(path).records.map((line) => mapStrings({ ...line, output: undefined }, scrub));
      files.set(name, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    } else if (repairBriefs.includes(name)) {
      files.set(name, scrub(readFileSync(path, "utf8").replace(GATE_OUTPUT, "The output is left out of the record.")));
    } else {
      files.set(name, (VERBATIM.test(name) ? hideSecrets : scrub)(readFileSync(path, "utf8")));
    }
  }
  for (const [name, text] of unwritten) files.set(name, scrub(text));
  return files;
}

export async function treeWithRecordFiles(
  { store, git }: Runtime,
  commit: string,
  files: ReadonlyMap<string, string>,
): Promise<string> {
  mkdirSync(store.localPath(), { recursive: true });
  const staging = mkdtempSync(store.localPath("snapshot-"));
  try {
    for (const [name, text] of files) writeAtomically(join(staging, name), text);
    return await treeWithFolder(git, commit, snapshotFolder(store.id), staging, [...files.keys()]);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** A commit's tree with the record added: readable in a pull request, and enough to resume on another host. */
export async function treeWithSnapshot(runtime: Runtime, commit: string, record: WorkflowRecord): Promise<string> {
  return treeWithRecordFiles(runtime, commit, await snapshotFiles(runtime, record));
}
