import { messageOf } from "../../host/refusal.ts";
import { phaseKey } from "../model/branches.ts";
import type { TaskRecord } from "../model/task.ts";
import { isConcluded, type PhaseRecord, phaseOf, type WorkflowRecord } from "../model/workflow.ts";
import { readFenceNote } from "../store/fenced.ts";
import type { KnowledgeSource, Runtime } from "./runtime.ts";

function projectOf({ store: { repo } }: Runtime): string {
  return readFenceNote(repo)?.project ?? repo.root;
}

/** Knowledge is a help, never a reason for work to stop: a failure is logged and passed over. */
async function consult<T>(runtime: Runtime, use: (source: KnowledgeSource) => Promise<T>): Promise<T | undefined> {
  const { engine, store, env } = runtime;
  if (!engine.openKnowledge || !store.read().config.knowledge) return undefined;
  try {
    return await use(await engine.openKnowledge(env));
  } catch (error) {
    store.log({ type: "knowledge_error", detail: messageOf(error) });
    return undefined;
  }
}

function briefOf({ store }: Runtime, phase: PhaseRecord): string {
  return store.readDocument("briefs", phaseKey(phase)) ?? "";
}

/** Each phase of a workflow would otherwise log the same one. */
const lastProblems = new Map<string, string>();

let preparationsUnderWay = 0;

/** Nobody waits for this. By the time that it ends, so may the workflow have, whose log is then closed. */
function prepare(runtime: Runtime, phases: readonly PhaseRecord[], embedsDocuments: boolean): void {
  const { engine, store, env } = runtime;
  const ask = async (): Promise<string | undefined> => {
    if (!engine.openKnowledge || !store.read().config.knowledge) return undefined;
    const tasks = phases.map((phase) => briefOf(runtime, phase));
    const job = { repo: projectOf(runtime), checkout: store.repo.root, tasks, embedsDocuments };
    return (await engine.openKnowledge(env)).prepare(job);
  };
  const note = (problem: string | undefined): void => {
    if (!problem || lastProblems.get(store.folder) === problem) return;
    lastProblems.set(store.folder, problem);
    if (store.exists() && !isConcluded(store.read())) store.log({ type: "knowledge_error", detail: problem });
  };
  preparationsUnderWay++;
  // A log that cannot be written is noticed by whatever else writes to it.
  void ask()
    .catch(messageOf)
    .finally(() => preparationsUnderWay--)
    .then(note)
    .catch(() => {});
}

/** How many phases each workflow had when it was last prepared. Forgetting that only repeats the work. */
const preparedPhases = new Map<string, number>();

/** For the supervisor: has the repo indexed when a workflow begins, and the briefs embedded as they are added. */
export function prepareWorkflow(runtime: Runtime, record: WorkflowRecord): void {
  const { folder } = runtime.store;
  if (isConcluded(record) || preparedPhases.get(folder) === record.phases.length) return;
  preparedPhases.set(folder, record.phases.length);
  const waiting = record.phases.filter(({ task }) => !task?.receipt);
  prepare(runtime, waiting, true);
}

/** For whoever launches: the brief may have been edited since, and a launch by hand comes before any supervisor. */
export function prepareLaunch(runtime: Runtime, record: WorkflowRecord, session: string): void {
  const phase = phaseOf(record, session);
  // With no setup to wait for, the model would only compete with the agent's start.
  if (phase && record.config.setup.length > 0) prepare(runtime, [phase], false);
}

/** The sessions' marks, from boot until delivery. */
const lookedUpAtBoot = new Set<string>();

/**
 * Looks up what bears on a phase, and keeps it in the record, from where it joins the brief. That is done while the
 * agent boots, unless a preparation is under way and can use that time.
 */
export async function gatherKnowledge(
  runtime: Runtime,
  phase: PhaseRecord,
  session: string,
  moment: "boot" | "delivery" = "boot",
): Promise<void> {
  const { store } = runtime;
  const key = phaseKey(phase);
  const mark = runtime.markOf(session);
  const isDone = lookedUpAtBoot.delete(mark) && moment === "delivery";
  if (isDone || store.readDocument("knowledge", key) !== undefined) return;
  const found = await consult(runtime, async (source) => {
    if (moment === "boot" && source.preparesBriefs && preparationsUnderWay > 0) return undefined;
    if (moment === "boot") lookedUpAtBoot.add(mark);
    const worktree = runtime.worktreeOf(session);
    return source.brief({ repo: projectOf(runtime), text: briefOf(runtime, phase), worktree });
  });
  if (!found) return;
  store.writeDocument("knowledge", key, found.markdown);
  store.log({ type: "knowledge", session, detail: `Added knowledge/${key}.md to the brief.` });
  store.note(session, { skills: found.skill_ids });
}

export async function creditSkills(runtime: Runtime, task: TaskRecord, success: boolean): Promise<void> {
  const { skills = [], session } = task;
  const note = `The gate ${success ? "passed" : "failed"} for ${session}.`;
  if (skills.length > 0) await consult(runtime, (source) => source.credit({ skill_ids: skills, success, note }));
}

/** Only merged work has earned the right to teach. */
export async function learnFrom(runtime: Runtime, phase: PhaseRecord, task: TaskRecord): Promise<void> {
  const { store } = runtime;
  const { lessons = [], summary = "" } = task.report ?? {};
  if (lessons.length === 0) return;
  const about = {
    repo: projectOf(runtime),
    task: `${phase.slug}: ${summary}`,
    origin: `${store.id}/${phaseKey(phase)}`,
  };
  const skills = await consult(runtime, (source) => source.learn({ ...about, lessons }));
  if (skills) store.log({ type: "skills_learned", session: task.session, detail: skills.join(", ") });
}
