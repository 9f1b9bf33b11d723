import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { timerDelay } from "../../host/timers.ts";
import type { Operation } from "../../operation/operation.ts";
import { quote } from "../../operation/validate.ts";

const VARIABLE = "COSMIX_MCP_TOOL_DEADLINE_SECS";
const DEFAULT_SECONDS = 120;
const LEAST_SCRIPT_SECONDS = 600;

/** Long by nature, or writes that an agent would repeat if told that they had timed out. */
const WITHOUT_DEADLINE = new Set([
  "index_workspace",
  "skills_refine",
  "skills_graduate",
  "docs_feedback",
  "journal_feedback",
  "memory_feedback",
]);

/** Zero means none. */
export function deadlineSeconds(tool: string, env: Environment): number {
  const setting = env[VARIABLE]?.trim();
  const seconds = setting ? Number(setting) : DEFAULT_SECONDS;
  if (!(seconds >= 0)) {
    throw new Refusal("invalid", `${VARIABLE} is ${quote(setting)}. Set it to a number of seconds, or 0 for none.`);
  }
  if (seconds === 0 || WITHOUT_DEADLINE.has(tool)) return 0;
  return tool === "mix_execute" ? Math.max(seconds, LEAST_SCRIPT_SECONDS) : seconds;
}

/** At its deadline a call is aborted, and fails whether or not its handler heeds the signal. */
export function withDeadline<Context>(operation: Operation<Context>, env: Environment): Operation<Context> {
  const seconds = deadlineSeconds(operation.name, env);
  if (seconds === 0) return operation;
  const effect = operation.readOnly ? "Nothing was changed." : "It may have taken effect, and was not retried.";
  const message = `${operation.name} passed its deadline of ${seconds}s and timed out. ${effect} To allow longer, set ${VARIABLE}.`;

  const run: typeof operation.run = async (input, context, call) => {
    const deadline = new AbortController();
    const expired = Promise.withResolvers<never>();
    const expire = (): void => {
      const refusal = new Refusal("unavailable", message);
      expired.reject(refusal);
      deadline.abort(refusal);
    };
    const timer = setTimeout(expire, timerDelay(seconds));
    const signal = AbortSignal.any([call.signal, deadline.signal]);
    try {
      return await Promise.race([expired.promise, operation.run(input, context, { ...call, signal })]);
    } finally {
      clearTimeout(timer);
    }
  };
  return { ...operation, run };
}
