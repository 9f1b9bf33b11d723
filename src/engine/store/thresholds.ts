import { join } from "node:path";
import { isDamagedJson, readJsonIfWhole, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Caution } from "../contract/caution.ts";
import type { Thresholds } from "../contract/shapes.ts";
import { DEFAULT_THRESHOLDS } from "../model/thresholds.ts";

function pathOf(home: string): string {
  return join(home, "thresholds.json");
}

export function readThresholds(home: string): Thresholds {
  return readJsonIfWhole(pathOf(home)) ?? DEFAULT_THRESHOLDS;
}

/** The person's choice cannot be rebuilt, so its loss is told. */
export function lostThresholds(home: string): Caution | undefined {
  if (!isDamagedJson(pathOf(home))) return undefined;
  return {
    detail: `${pathOf(home)} is damaged, so the default context thresholds apply.`,
    remedy: "Set them again with: cosaw-mcp context-thresholds set",
  };
}

export function setThresholds(home: string, change: Partial<Thresholds>): Thresholds {
  return withLock(`${pathOf(home)}.lock`, () => {
    const { soft, compact, migrate } = { ...readThresholds(home), ...change };
    const refuse = (rule: string): never => {
      const given = `soft=${soft.join(",")} compact=${compact} migrate=${migrate}`;
      throw new Refusal("invalid", `${rule}, but that would give ${given}. Nothing was changed.`);
    };
    if (soft.some((value, index) => value <= (soft[index - 1] ?? 0))) refuse("The soft thresholds must ascend");
    if (soft.some((value) => value >= compact)) refuse("Each soft threshold must be below compact");
    if (migrate < compact) refuse("migrate must be at least compact");
    writeJson(pathOf(home), { soft, compact, migrate }, { durable: true });
    return { soft, compact, migrate };
  });
}
