import { isUtf8 } from "node:buffer";
import type { Job, JobEnd, StageEnd } from "../../../host/jobs/job.ts";
import type { ScriptHost } from "../../host.ts";
import { MixList, MixMap, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import {
  capturedText,
  DEFAULT_TIMEOUT_SECONDS,
  howItEnded,
  isTruncated,
  maxBytesOf,
  outputOrRaise,
  resultFields,
  runOne,
  signalNumber,
} from "./results.ts";
import { entryOf, SETTING_OPTIONS, stageOf, timeoutOf } from "./stages.ts";

interface Judged {
  index: number;
  command: readonly string[];
  /** Such as `stage[0] yes`. */
  name: string;
  stage: StageEnd;
  status: string;
  /** It died of SIGPIPE, and the script allows that. */
  accepted: boolean;
  ok: boolean;
}

interface Pipeline {
  job: Job;
  end: JobEnd;
  stages: Judged[];
  /** The last that failed, since those before it may only have lost their reader. */
  failed?: Judged;
}

function stageStatus({ code, signal, stopped }: StageEnd, { failure }: JobEnd): string {
  if (code === 0) return "ok";
  if (stopped) return failure ? "setup_error" : "timeout";
  if (signal === "SIGPIPE") return "broken_pipe";
  return signal ? "signal" : "exit_nonzero";
}

function judge(job: Job, end: JobEnd, allowsBrokenPipe: boolean): Judged[] {
  const judged: Judged[] = [];
  for (const [index, stage] of [...end.stages.entries()].reverse()) {
    const command = job.stages[index]?.command ?? [];
    const status = stageStatus(stage, end);
    const readersSucceeded = judged.length > 0 && judged.every(({ ok }) => ok);
    const accepted = allowsBrokenPipe && status === "broken_pipe" && readersSucceeded;
    const name = `stage[${index}] ${command[0]}`;
    judged.unshift({ index, command, name, stage, status, accepted, ok: accepted || status === "ok" });
  }
  return judged;
}

function runPipeline(args: Arguments, host: ScriptHost): Pipeline {
  const { items } = args.list(0);
  if (items.length === 0) throw args.error("give at least one stage", "TYPE_MISMATCH");
  const shared = args.options(1, ["timeout", "max_output", "allow_signal"]);
  const allowsBrokenPipe = shared.bool("allow_signal");
  const planned = items.map((entry, index) => {
    const ends = [...(index === 0 ? ["stdin"] : []), ...(index === items.length - 1 ? ["stdout"] : [])];
    const { argv, options } = entryOf(args, entry, [...SETTING_OPTIONS, ...ends, "stderr"]);
    return stageOf(argv, options, host);
  });
  const timeoutMs = timeoutOf(shared, DEFAULT_TIMEOUT_SECONDS);
  const job = { stages: planned, timeoutMs, graceMs: 0, maxBytes: maxBytesOf(shared), echo: false };
  const end = runOne(args, host, job);
  const stages = judge(job, end, allowsBrokenPipe);
  return { job, end, stages, failed: stages.findLast(({ ok }) => !ok) };
}

function summaryOf({ job, end, stages, failed }: Pipeline): string {
  if (end.failure) return end.failure.reason;
  if (end.timedOut) {
    const killed = stages.filter(({ status }) => status === "timeout").map(({ name }) => name);
    return `timed out (deadline ${job.timeoutMs} ms)${killed.length > 0 ? `; killed ${killed.join(", ")}` : ""}`;
  }
  if (failed?.status === "broken_pipe") return `${failed.name}: broken pipe (its reader closed)`;
  if (failed) return `${failed.name} ${howItEnded(failed.stage)}`;
  const notes = stages.filter(({ accepted }) => accepted).map(({ name }) => `; ${name} broken pipe accepted`);
  return `ok (${stages.length} ${stages.length === 1 ? "stage" : "stages"}${notes.join("")})`;
}

function stageResult({ index, command, stage, status, accepted, ok }: Judged): MixMap {
  return MixMap.of({
    index,
    argv: new MixList([...command]),
    ok,
    exit_code: stage.code,
    signal: signalNumber(stage),
    duration_ms: Math.round(stage.durationMs),
    stderr: capturedText(stage.stderr),
    stderr_truncated: stage.stderr.truncated,
    utf8_lossy: !isUtf8(stage.stderr.bytes),
    accepted_signal: accepted,
    status,
    broken_pipe: stage.signal === "SIGPIPE",
  });
}

function statusOf({ end, failed }: Pipeline): string {
  if (end.failure) return "setup_error";
  return end.timedOut ? "timeout" : (failed?.status ?? "ok");
}

function resultOf(pipeline: Pipeline): MixMap {
  const { end, stages, failed } = pipeline;
  const status = statusOf(pipeline);
  return MixMap.of({
    ...resultFields("PIPELINE", end, status === "ok"),
    stages: new MixList(stages.map(stageResult)),
    status,
    failed_stage: end.failure?.step === "spawn" ? stages.length : (failed?.index ?? null),
    summary: summaryOf(pipeline) + (isTruncated(end) ? " [output truncated]" : ""),
  });
}

function runPipelineOrRaise(args: Arguments, host: ScriptHost): Value {
  const pipeline = runPipeline(args, host);
  return outputOrRaise(args, "PIPELINE", pipeline.end, resultOf(pipeline), pipeline.failed);
}

export const PIPELINES: BuiltinTable = {
  run_pipeline: takes([1, 2], (args, host) => resultOf(runPipeline(args, host))),
  run_pipeline_must: takes([1, 2], runPipelineOrRaise),
};
