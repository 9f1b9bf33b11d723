import { join } from "node:path";
import { acquireLock } from "../../host/flock.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import type { Entry } from "../backend.ts";
import type { Knowledge } from "../open.ts";
import { type SearchRequest, search } from "../search.ts";
import { type Graduation, graduateToFile } from "./graduation.ts";
import {
  afterOutcome,
  draftOf,
  firstVersion,
  hasEarnedGraduation,
  identityOf,
  type NewSkill,
  type Outcome,
  readSkill,
  type Skill,
} from "./skill.ts";

export interface StoredSkill {
  id: number;
  entry: Entry;
  skill: Skill;
}

export interface Refined {
  oldId: number;
  id: number;
  skill: Skill;
  /** Set if this use earned the skill its graduation. */
  graduation?: Graduation;
}

function storedOf(entry: Entry): StoredSkill {
  return { id: entry.id, entry, skill: readSkill(entry) };
}

/** An id handed out earlier still names its skill after others have refined it. */
function latestOf(versions: readonly StoredSkill[], id: number): StoredSkill | undefined {
  const found = versions.find((version) => version.id === id);
  const next = found?.skill.superseded_by;
  if (!next) return found;
  return latestOf(
    versions.filter((version) => version !== found),
    next,
  );
}

function required(versions: readonly StoredSkill[], id: number): StoredSkill {
  const latest = latestOf(versions, id);
  if (latest) return latest;
  throw new Refusal("not_found", `Skill ${id} was not found. Nothing was changed. skills_list shows the ids.`);
}

/** Every change reads and writes under one lock, so that agents who report at once lose no count. */
export class SkillLibrary {
  constructor(private readonly knowledge: Knowledge) {}

  /** Superseded versions too, newest first. */
  async versions(): Promise<StoredSkill[]> {
    return (await this.knowledge.backend.list("skill")).map(storedOf);
  }

  async current(): Promise<StoredSkill[]> {
    return (await this.versions()).filter(({ skill }) => !skill.superseded_by);
  }

  async retrieve(request: Omit<SearchRequest, "sources">, call: Call): Promise<StoredSkill[]> {
    const { hits } = await search(this.knowledge, { ...request, sources: ["skill"] }, call);
    return hits.map(storedOf);
  }

  /** Storing a skill that is already there returns its id and keeps its record. */
  store(fields: NewSkill): Promise<number> {
    const skill = firstVersion(fields);
    const identity = identityOf(skill);
    return this.change(async (versions) => {
      const known = versions.find((each) => !each.skill.superseded_by && identityOf(each.skill) === identity);
      return known?.id ?? this.knowledge.backend.add(draftOf(skill));
    });
  }

  /** Makes a new version under a new id, and graduates it if it has now earned that. */
  refine(id: number, { success, note }: Omit<Outcome, "evidence">, cwd: string): Promise<Refined> {
    const { backend, settings } = this.knowledge;
    return this.change(async (versions) => {
      const old = required(versions, id);
      const used = afterOutcome(old.skill, { success, note, evidence: "reported" });
      const isDue = !used.graduated && hasEarnedGraduation(used, settings);
      const graduation = isDue ? graduateToFile(used, cwd, settings) : undefined;
      const graduated = used.graduated || graduation?.graduated === true;
      const skill = { ...used, graduated, version: used.version + 1 };
      return { oldId: old.id, id: await backend.replace(old.entry, draftOf(skill)), skill, graduation };
    });
  }

  /** Records a gate's verdict in place. It edits no file, and passes over skills that are gone. */
  credit(ids: readonly number[], { success, note }: Omit<Outcome, "evidence">): Promise<void> {
    return this.change(async (versions) => {
      for (const { entry, skill } of new Set(ids.flatMap((id) => latestOf(versions, id) ?? []))) {
        const credited = afterOutcome(skill, { success, note, evidence: "gated" });
        await this.knowledge.backend.revise(entry, draftOf(credited));
      }
    });
  }

  /** Graduates a skill whatever its record, and leaves that record as it is. */
  graduate(id: number, cwd: string): Promise<StoredSkill & { graduation: Graduation; forced: boolean }> {
    const { backend, settings } = this.knowledge;
    return this.change(async (versions) => {
      const stored = required(versions, id);
      const { entry, skill } = stored;
      let graduation = graduateToFile(skill, cwd, settings);
      if (graduation.graduated && !skill.graduated) {
        await backend.revise(entry, draftOf({ ...skill, graduated: true }));
      } else if (graduation.graduated && !graduation.written) {
        graduation = { graduated: false, reason: `It has already graduated, to ${graduation.file}.` };
      }
      return { ...stored, graduation, forced: !hasEarnedGraduation(skill, settings) };
    });
  }

  /** Deletes a skill with its earlier versions. */
  delete(id: number): Promise<void> {
    return this.change(async (versions) => {
      const latest = required(versions, id);
      if (latest.id !== id) {
        const advice = `Nothing was deleted. To delete the skill with all its versions, give ${latest.id}.`;
        throw new Refusal("conflict", `Skill ${id} is an earlier version of skill ${latest.id}. ${advice}`);
      }
      const lineage = versions.filter((version) => latestOf(versions, version.id) === latest);
      await this.knowledge.backend.remove(lineage.map((version) => version.id));
    });
  }

  private async change<T>(apply: (versions: StoredSkill[]) => Promise<T>): Promise<T> {
    using _lock = await acquireLock(join(this.knowledge.settings.dataFolder, "skills.lock"));
    return await apply(await this.versions());
  }
}
