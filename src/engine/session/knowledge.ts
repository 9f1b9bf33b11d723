import { messageOf } from "../../host/refusal.ts";
import { phaseKey } from "../model/branches.ts";
import type { TaskRecord } from "../model/task.ts";
import type { PhaseRecord } from "../model/workflow.ts";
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

/** Looks up what bears on a phase, and keeps it in the record, from where it joins the brief. */
export async function gatherKnowledge(runtime: Runtime, phase: PhaseRecord, session: string): Promise<void> {
  const { store } = runtime;
  const key = phaseKey(phase);
  if (store.readDocument("knowledge", key) !== undefined) return;
  const text = store.readDocument("briefs", key) ?? "";
  const found = await consult(runtime, (source) => source.brief({ repo: projectOf(runtime), text }));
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
