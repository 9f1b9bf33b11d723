import type { StaleCounts, Tally } from "./backend.ts";
import type { Knowledge } from "./open.ts";
import { SkillLibrary } from "./skills/library.ts";
import type { Skill } from "./skills/skill.ts";

type Tier = "new" | "developing" | "proven" | "graduate_candidate" | "graduated" | "superseded";

export interface Digest {
  domain: string;
  total_indexed: number;
  by_source: { source: string; count: number }[];
  indexed_domains: { domain: string; chunks: number }[];
  skills: Record<Tier, number>;
  top_skills: { id: number; name: string; confidence: number; uses: number }[];
  stale: StaleCounts | null;
}

const TOP_SKILLS = 5;

function tierOf({ superseded_by, graduated, confidence }: Skill): Tier {
  if (superseded_by) return "superseded";
  if (graduated) return "graduated";
  if (confidence >= 0.9) return "graduate_candidate";
  if (confidence >= 0.7) return "proven";
  return confidence >= 0.3 ? "developing" : "new";
}

function totalOf(tallies: readonly Tally[]): number {
  return tallies.reduce((sum, { count }) => sum + count, 0);
}

/** Largest first. */
function totalsBy(tallies: readonly Tally[], field: "source" | "domain"): [string, number][] {
  return [...Map.groupBy(tallies, (tally) => tally[field])]
    .map(([name, group]): [string, number] => [name, totalOf(group)])
    .sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}

/** The counts of entries cover the whole store; those of skills keep to the domain. */
export async function digestOf(knowledge: Knowledge, domain: string | undefined): Promise<Digest> {
  const tallies = await knowledge.backend.tally();
  const versions = await new SkillLibrary(knowledge).versions();
  const inDomain = versions.filter(({ skill }) => domain === undefined || skill.domain === domain);
  const skills = { new: 0, developing: 0, proven: 0, graduate_candidate: 0, graduated: 0, superseded: 0 };
  for (const { skill } of inDomain) skills[tierOf(skill)]++;
  const mostUsed = inDomain
    .filter(({ skill }) => !skill.superseded_by)
    .sort((a, b) => b.skill.use_count - a.skill.use_count)
    .slice(0, TOP_SKILLS);
  return {
    domain: domain ?? "all",
    total_indexed: totalOf(tallies),
    by_source: totalsBy(tallies, "source").map(([source, count]) => ({ source, count })),
    indexed_domains: totalsBy(tallies, "domain").map(([name, chunks]) => ({ domain: name, chunks })),
    skills,
    top_skills: mostUsed.map(({ id, skill }) => ({
      id,
      name: skill.name,
      confidence: skill.confidence,
      uses: skill.use_count,
    })),
    stale: (await knowledge.backend.stale()) ?? null,
  };
}
