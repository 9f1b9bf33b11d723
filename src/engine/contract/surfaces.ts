import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Surface } from "../../host/advice.ts";
import { type Environment, ownCommand } from "../../host/program.ts";

const PROGRAM = "cosaw-mcp";

/** What the reader must still fill in, after the subject. */
const BLANKS: Record<string, string> = {
  task_send: "<text>",
  task_keys: "<keys>",
  workflow_feedback: "<text>",
  phase_edit: "<phase> --checks <checks>",
  phase_add: "<phase> <slug> <brief>",
};

const TWO_WORDS: Record<string, string> = { run_plan: "run --plan", context_thresholds_set: "context-thresholds set" };

function forShell(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function wordsThatStart(env: Environment, running: readonly string[]): readonly string[] {
  // A package runner puts node_modules/.bin on the PATH for one command only.
  const onPath = Bun.which(PROGRAM, { PATH: env.PATH ?? "" });
  if (onPath && !dirname(onPath).endsWith("/node_modules/.bin")) return [PROGRAM];
  const named = env.COSAW_MCP_BIN;
  if (named) return [named.includes("/") ? resolve(named) : named];
  const source = running.at(-1) ?? "";
  const launcher = join(source, "../../../scripts/launch.sh");
  return source.endsWith(`/src/bin/${PROGRAM}.ts`) && existsSync(launcher) ? ["sh", launcher, PROGRAM] : running;
}

/** What a person with this environment types to start cosaw-mcp, from any folder. `running` is how it was started. */
export function typedProgram(env: Environment, running: readonly string[] = ownCommand()): string {
  return wordsThatStart(env, running).map(forShell).join(" ");
}

/** For a person at a shell. */
export function commandLine(program = PROGRAM): Surface {
  return (act) => {
    if ("option" in act) return `--${act.option.replaceAll("_", "-")}`;
    const { command, subject, flag } = act;
    const name = TWO_WORDS[command] ?? command.replaceAll("_", "-");
    const words = [program, name, subject && forShell(subject), BLANKS[command], flag && `--${flag}`];
    return `run: ${words.filter(Boolean).join(" ")}`;
  };
}

export function shellSurface(env: Environment): Surface {
  return (act) => commandLine(typedProgram(env))(act);
}

/** For a model that has the main session's tools. What no tool does, it passes on to its user. */
export function toolCalls(tools: { prefix: string; names: readonly string[] }, usersShell: Surface): Surface {
  return (act) => {
    if ("option" in act) return `the ${act.option} parameter`;
    const { command, subject, flag } = act;
    if (command === "run_plan") return `call ${tools.prefix}workflow_submit with the text of ${subject}`;
    if (command === "attach") return undefined;
    if (!tools.names.includes(command)) return `have the user ${usersShell(act)}`;
    const words = [`call ${tools.prefix}${command}`, subject && `for ${subject}`, flag && `with ${flag}: true`];
    return words.filter(Boolean).join(" ");
  };
}
