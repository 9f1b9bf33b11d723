import type { Followed } from "../../model/pull-request.ts";
import { fill, paragraphs } from "../../session/prompts/compose.ts";
import type { Check, Forge } from "./forge.ts";

const LONGEST_LOG = 12_000;
const MOST_LOGS = 5;

export interface RedChecks {
  checks: Followed["checks"];
  reran: Followed["reran"];
  /** They fail on the base too, so this work is not their cause. */
  onBase: Check[];
  toMend: Check[];
  /** A round has had them, and pushed nothing that ran them again. */
  unmended: Check[];
}

/** A job that may be flaky is run again once, and only a second failure is mended. */
export async function judgeChecks(
  forge: Forge,
  pull: Followed,
  head: string,
  base: () => Promise<string>,
): Promise<RedChecks> {
  const keyOf = ({ name }: Check): string => `${head} ${name}`;
  // The failed run is still listed for a moment after it was asked to run again.
  const all = (await forge.checks(head)).map(
    (check): Check => (pull.reran[keyOf(check)] === check.id ? { ...check, result: "pending" } : check),
  );
  const failed = all.filter(({ result }) => result === "failed");
  const pending = all.filter(({ result }) => result === "pending");
  const calm = all.length === 0 ? "none" : "passing";
  const checks = failed.length > 0 ? "failing" : pending.length > 0 ? "pending" : calm;
  const nothing: RedChecks = { checks, reran: pull.reran, onBase: [], toMend: [], unmended: [] };
  if (failed.length === 0) return nothing;

  const redOnBase = (await forge.checks(await base())).filter(({ result }) => result === "failed");
  const onBase = failed.filter(({ name }) => redOnBase.some((check) => check.name === name));
  const own = failed.filter((check) => !onBase.includes(check) && !pull.handled.includes(check.id));
  // GitHub runs no job again while others of its run go on.
  if (all.some((check) => check.isRunning || pull.reran[keyOf(check)] === check.id)) return { ...nothing, onBase };
  for (const check of own.filter((each) => each.canRerun && !(keyOf(each) in pull.reran))) {
    if (await forge.rerun(check))
      return { ...nothing, onBase, checks: "pending", reran: { ...pull.reran, [keyOf(check)]: check.id } };
  }
  return {
    ...nothing,
    onBase,
    toMend: own,
    unmended: failed.filter((check) => !onBase.includes(check) && !own.includes(check)),
  };
}

/** A job's log ends with its tidying up, so this is the part before its last error. */
export function endOfLog(log: string): string {
  const text = Bun.stripANSI(log)
    .replace(/^\ufeff?\d{4}-\d\d-\d\dT\S+ /gm, "")
    .replaceAll("\r", "");
  return (text.match(/^.*##\[error\][^\n]*/s)?.[0] ?? text).slice(-LONGEST_LOG).toWellFormed();
}

export async function briefForChecks(forge: Forge, checks: readonly Check[]): Promise<string> {
  const sections = await Array.fromAsync(checks, async (check, index) => {
    const output = endOfLog((index < MOST_LOGS && (await forge.logOf(check))) || check.summary || "It gave no output.");
    return `${check.name}:\n${output}`.replace(/^/gm, "> ");
  });
  return fill("redCi", { checks: `<output>\n${paragraphs(...sections)}\n</output>` });
}
