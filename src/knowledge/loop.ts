import type { Environment } from "../host/program.ts";
import { askIndexer } from "./background/client.ts";
import type { IndexerJob } from "./background/messages.ts";
import { type BriefRequest, type TaskBrief, taskBrief } from "./briefing/task-brief.ts";
import { repoDomain } from "./domain.ts";
import { WITHOUT_MODEL } from "./model/embedder.ts";
import { hasIndexd, hasKnowledge, type Knowledge, openKnowledge, opensAtOnce } from "./open.ts";
import { SkillLibrary } from "./skills/library.ts";
import { clip, oneLine } from "./text/excerpt.ts";

/** The engine's side of knowledge. Each method rejects if the store or indexd fails. */
export interface KnowledgeLoop {
  /** Whether `prepare` can improve a brief, which is then best asked for as late as possible. */
  readonly preparesBriefs: boolean;
  /** Has another process index the repo and embed the tasks. Resolves when it has, with what it could not do. */
  prepare(job: IndexerJob): Promise<string | undefined>;
  /** A short, cited note for a task's brief, or undefined if nothing known is about that task. */
  brief(input: BriefRequest): Promise<TaskBrief | undefined>;
  /** Stores each lesson as a skill of the repo, once however often it is reported, and returns their ids. */
  learn(input: { repo: string; task: string; lessons: string[]; origin: string }): Promise<string[]>;
  /** Records the gate's verdict on the skills that a task was given. It never graduates one. */
  credit(input: { skill_ids: string[]; success: boolean; note: string }): Promise<void>;
}

const NAME_BYTES = 80;
const TRIGGER_BYTES = 200;
const LESSON_BYTES = 4000;
const NOTE_BYTES = 300;

function openingOf(text: string, bytes: number): string {
  return clip(
    oneLine(
      text
        .trimStart()
        .slice(0, 4 * bytes)
        .toWellFormed(),
    ),
    bytes,
  );
}

/** Never loads a model. That is left to `indexer`, a command that runs `serveIndexer`. */
export function openKnowledgeLoop(env: Environment, indexer?: readonly string[]): KnowledgeLoop {
  const command = env.COSAW_AUTO_INDEX === "off" ? undefined : indexer;
  let opened: Knowledge | undefined;
  const open = (): Knowledge => {
    opened ??= openKnowledge(env, WITHOUT_MODEL);
    return opened;
  };
  const exists = (): boolean => opened !== undefined || hasKnowledge(env);

  return {
    preparesBriefs: command !== undefined && !hasIndexd(env),

    async prepare(job) {
      return command && askIndexer(command, env, job);
    },

    async brief(request) {
      const isAtHand = opened !== undefined || (hasKnowledge(env) && (await opensAtOnce(env)));
      return isAtHand ? taskBrief(open(), request) : undefined;
    },

    async learn({ repo, task, lessons, origin }) {
      const ids = new Set<string>();
      for (const lesson of lessons.filter((each) => each.trim() !== "")) {
        const { name: domain, folder } = repoDomain(repo, open().settings);
        const name = openingOf(lesson, NAME_BYTES);
        const trigger = `A task like: ${openingOf(task, TRIGGER_BYTES)}`;
        const approach = clip(lesson.trim().toWellFormed(), LESSON_BYTES);
        ids.add(String(await new SkillLibrary(open()).store({ name, trigger, approach, domain, folder, origin })));
      }
      return [...ids];
    },

    async credit({ skill_ids, success, note }) {
      if (skill_ids.length === 0 || !exists()) return;
      await new SkillLibrary(open()).credit(skill_ids.map(Number), {
        success,
        note: openingOf(note, NOTE_BYTES),
      });
    },
  };
}
