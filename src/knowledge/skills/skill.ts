import { contentKey, type Draft, type Entry, type Metadata, textOf } from "../backend.ts";
import { today } from "../days.ts";
import type { Settings } from "../settings.ts";

/** Also the skill's stored metadata, in the keys that the mesh's other programs read. */
export type Skill = {
  name: string;
  version: number;
  domain: string;
  trigger: string;
  approach: string;
  tools_required: string[];
  failure_modes: string[];
  confidence: number;
  use_count: number;
  success_count: number;
  last_used?: string;
  created: string;
  updated: string;
  graduated: boolean;
  source_commit?: string;
  source_file?: string;
  superseded_by?: number;
  /** What its latest uses reported. */
  notes?: string[];
  /** The task whose lesson this was, if the engine stored it. */
  origin?: string;
  /** The project's folder, which holds the CLAUDE.md that the skill graduates to. */
  folder?: string;
};

export type NewSkill = Pick<Skill, "name" | "domain" | "trigger" | "approach"> &
  Partial<
    Pick<
      Skill,
      "tools_required" | "failure_modes" | "confidence" | "source_commit" | "source_file" | "origin" | "folder"
    >
  >;

/** How far one outcome moves confidence towards 1 or 0. A gate's verdict says less about any one skill. */
const CONFIDENCE_STEP = { reported: 1 / 3, gated: 1 / 6 } as const;

export interface Outcome {
  success: boolean;
  note: string;
  evidence: keyof typeof CONFIDENCE_STEP;
}

const MOST_REMARKS = 10;

function numberOf(metadata: Metadata, key: string, fallback: number): number {
  const value = metadata[key];
  return typeof value === "number" ? value : fallback;
}

function textsOf(metadata: Metadata, key: string): string[] {
  const value = metadata[key];
  return Array.isArray(value) ? value.map(String) : [];
}

/** indexd demands only a name, a trigger and an approach, so another program's skill may lack the rest. */
export function readSkill({ metadata }: Pick<Entry, "metadata">): Skill {
  return {
    ...metadata,
    name: textOf(metadata, "name"),
    version: numberOf(metadata, "version", 1),
    domain: textOf(metadata, "domain"),
    trigger: textOf(metadata, "trigger"),
    approach: textOf(metadata, "approach"),
    tools_required: textsOf(metadata, "tools_required"),
    failure_modes: textsOf(metadata, "failure_modes"),
    confidence: numberOf(metadata, "confidence", 0.5),
    use_count: numberOf(metadata, "use_count", 1),
    success_count: numberOf(metadata, "success_count", 1),
    created: textOf(metadata, "created"),
    updated: textOf(metadata, "updated"),
    graduated: metadata.graduated === true,
    superseded_by: numberOf(metadata, "superseded_by", 0) || undefined,
  };
}

export function firstVersion(fields: NewSkill): Skill {
  const day = today();
  return readSkill({ metadata: { ...fields, created: day, updated: day, last_used: day } });
}

/** The same in every version. A lesson is the same whichever task reports it. */
export function identityOf({ domain, name, trigger, approach, origin }: Skill): string {
  return contentKey(domain, name, origin ? "" : trigger, approach);
}

export function draftOf(skill: Skill): Draft {
  return {
    key: `${identityOf(skill)}.${skill.version}`,
    source: "skill",
    heading: skill.name,
    text: [skill.trigger, skill.approach, ...skill.failure_modes].join("\n"),
    metadata: skill,
  };
}

function withRemark(remarks: string[], remark: string): string[] {
  return remark === "" || remarks.includes(remark) ? remarks : [...remarks, remark];
}

export function afterOutcome(skill: Skill, { success, note, evidence }: Outcome): Skill {
  const moved = skill.confidence + CONFIDENCE_STEP[evidence] * (Number(success) - skill.confidence);
  // Only whoever used the skill knows that the skill was at fault.
  const failure = !success && evidence === "reported" ? note.trim() : "";
  return {
    ...skill,
    confidence: Math.round(moved * 1000) / 1000,
    use_count: skill.use_count + 1,
    success_count: skill.success_count + Number(success),
    failure_modes: withRemark(skill.failure_modes, failure),
    notes: withRemark(textsOf(skill, "notes"), note.trim()).slice(-MOST_REMARKS),
    last_used: today(),
    updated: today(),
  };
}

export function hasEarnedGraduation(skill: Skill, { graduation }: Settings): boolean {
  return (
    skill.confidence >= graduation.confidence &&
    skill.use_count >= graduation.uses &&
    skill.success_count >= graduation.successes
  );
}
