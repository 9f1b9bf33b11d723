import { isAbsolute } from "node:path";
import { treeOfCommit } from "../../../host/git/refs.ts";
import { type Commands, describeCommands } from "../../model/config.ts";
import type { Run } from "../../model/evidence.ts";
import type { Runtime } from "../../session/runtime.ts";
import { type GateRequest, type GateVerdict, runGate } from "../queue/gate.ts";

/** A phase's checks: commands, frozen with the plan, that show that it did what was asked. */

const SHELL_CANNOT_FIND = /(?:^|: )([\w.+-]+): (?:command )?not found$|command not found: ([\w.+-]+)$/m;
/** A shell names no file when the fault is in the line that it was given. */
const SHELL_CANNOT_PARSE = /^(?:\S*\/)?(?:ba|da|z)?sh: (?:-c: line )?\d+: (?:[Ss]yntax error|unexpected EOF)/m;
const NOT_FOUND = 127;

export interface RedCheck {
  command: string[];
  verdict: GateVerdict;
}

export interface Checked {
  runs: Run[];
  flaky: boolean;
  red: RedCheck[];
}

type Request = Omit<GateRequest, "commands">;

/** Runs them all, so that an agent does not spend an attempt on finding each. */
export async function runChecks(runtime: Runtime, checks: Commands, request: Request): Promise<Checked> {
  const runs: Run[] = [];
  const red: RedCheck[] = [];
  let flaky = false;
  for (const command of checks) {
    const verdict = await runGate(runtime, { ...request, commands: [command], isCheck: true });
    const tree = await treeOfCommit(runtime.git, request.commit);
    runs.push({ what: "check", command: describeCommands([command]), tree, passed: verdict.passed });
    flaky ||= verdict.flaky;
    if (!verdict.passed) red.push({ command, verdict });
  }
  return { runs, flaky, red };
}

export function nameChecks(red: readonly RedCheck[]): string {
  return `${red.length > 1 ? "checks" : "check"} (${red.map(({ command }) => describeCommands([command])).join("; ")})`;
}

export function outputOfChecks(red: readonly RedCheck[]): string {
  return red.map(({ command, verdict }) => `$ ${describeCommands([command])}\n${verdict.output}`).join("\n\n");
}

/** A check that passes before the work is done proves nothing. Each is tried once: `known` are a task's earlier runs. */
export async function tryOnBase(
  runtime: Runtime,
  checks: Commands,
  request: Request,
  known: readonly Run[],
): Promise<Run[]> {
  const runs: Run[] = [];
  for (const check of checks) {
    const earlier = known.filter(
      ({ what, command }) => what === "check_on_base" && command === describeCommands([check]),
    );
    const [run] = earlier.length > 0 ? earlier : (await runChecks(runtime, [check], { ...request, once: true })).runs;
    if (run) runs.push({ ...run, what: "check_on_base" });
  }
  return runs;
}

/** Why no work could make it pass, if the check itself is at fault. A script in the repo may be the work's to write. */
export function whyItCannotRun({ command, verdict }: RedCheck): string | undefined {
  const { code, output, setupFailed } = verdict;
  const [program = ""] = command;
  if (setupFailed || verdict.timedOut) return undefined;
  if (code === undefined)
    return program.includes("/") && !isAbsolute(program) ? undefined : `there is no program ${program}`;
  if (command.includes("-c") && SHELL_CANNOT_PARSE.test(output)) return "the shell cannot parse it";
  const missing = code === NOT_FOUND ? output.match(SHELL_CANNOT_FIND)?.slice(1).find(Boolean) : undefined;
  const isItsOwnWord =
    missing &&
    command
      .join(" ")
      .split(/[\s;&|()]+/)
      .includes(missing);
  return isItsOwnWord ? `there is no program ${missing}` : undefined;
}
