import Type, { type Static } from "typebox";
import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import { summarise, tracesArguments } from "./redact.ts";
import type { Sink } from "./sinks.ts";

const RECENT_CALLS = 50;

const FinishedCall = Type.Object({
  tool: Type.String(),
  at: Type.String(),
  ms: Type.Integer(),
  ok: Type.Boolean(),
});
type FinishedCall = Static<typeof FinishedCall>;

export const CallCounts = Type.Object({
  started: Type.String(),
  uptime_secs: Type.Integer(),
  total_calls: Type.Integer(),
  error_calls: Type.Integer(),
  per_tool: Type.Record(Type.String(), Type.Integer()),
  recent: Type.Array(FinishedCall, { description: `The last ${RECENT_CALLS} finished calls, newest first.` }),
});

function kindOf(error: unknown): string {
  if (error instanceof Refusal) return error.code;
  return error instanceof FailedWith ? "failed" : "internal";
}

/** The one place where tool calls are logged and counted. */
export class CallRecord {
  private readonly perTool = new Map<string, number>();
  private recent: FinishedCall[] = [];
  private total = 0;
  private errors = 0;
  private log?: Promise<Sink>;

  constructor(private readonly env: Environment) {}

  /** Results and failures may quote the arguments, so only a result's size and a failure's kind are logged. */
  async observe(tool: string, input: unknown, proceed: () => Promise<unknown>): Promise<unknown> {
    this.log ??= import("./sinks.ts").then(({ openLog }) => openLog(this.env));
    const log = await this.log;
    log(`tool call: ${tool} ${summarise(input)}`);
    if (tracesArguments(this.env)) log(`tool args: ${tool} ${JSON.stringify(input)}`);

    const at = new Date().toISOString();
    const began = performance.now();
    const finish = (ok: boolean, result: string): void => {
      const ms = Math.round(performance.now() - began);
      this.count({ tool, at, ms, ok });
      log(`tool done: ${tool} ${ok ? "ok" : "is_error"} (${ms}ms) -> [${result}]`);
    };
    try {
      const output = await proceed();
      const text = typeof output === "string" ? output : JSON.stringify(output ?? null);
      finish(true, `text:${text.length} chars`);
      return output;
    } catch (error) {
      finish(false, kindOf(error));
      throw error;
    }
  }

  counts(): Static<typeof CallCounts> {
    return {
      started: new Date(performance.timeOrigin).toISOString(),
      uptime_secs: Math.floor(process.uptime()),
      total_calls: this.total,
      error_calls: this.errors,
      per_tool: Object.fromEntries(this.perTool),
      recent: this.recent,
    };
  }

  private count(call: FinishedCall): void {
    this.total++;
    if (!call.ok) this.errors++;
    this.perTool.set(call.tool, (this.perTool.get(call.tool) ?? 0) + 1);
    this.recent = [call, ...this.recent].slice(0, RECENT_CALLS);
  }
}
