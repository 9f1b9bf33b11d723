import { typedProgram } from "../../engine/contract/surfaces.ts";
import { type Config, describeCommands, type PreparedRun } from "../../engine/index.ts";
import { Refusal } from "../../host/refusal.ts";
import { printable } from "./style.ts";
import { agrees, say } from "./terminal.ts";

/** How `run` comes by a gate and a sandbox in a repo that has no config. */

function describe({ gate, setup }: Config): string {
  return printable(describeCommands(gate) + (setup.length > 0 ? `, after ${describeCommands(setup)}` : ""));
}

export async function askAboutTerms(run: PreparedRun): Promise<void> {
  const [proposed, couldSandbox] = [run.proposed(), await run.couldSandbox()];
  if (!proposed && !couldSandbox) return;
  const gate =
    proposed !== undefined &&
    (await agrees(`This repo has no COSAW config. Merge only what passes ${describe(proposed)}?`));
  const sandbox =
    couldSandbox && (await agrees("Keep agents and gates in a sandbox, away from your files and the network?"));
  run.keepAnswers({ gate, sandbox });
}

async function unlessInterrupted<T>(act: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort(new Refusal("unavailable", "Interrupted. Nothing was started."));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    return await act(interrupted.signal);
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}

/** With nobody to ask: the proposal is used for this workflow alone, if it passes on the base. */
export async function proveGate(run: PreparedRun): Promise<void> {
  const proposed = run.proposed();
  if (!proposed)
    return say("This repo has no COSAW config, and its files suggest no gate. Set one in .cosaw/config.json.");
  say(`This repo has no COSAW config. Trying ${describe(proposed)} in a clean checkout (--no-gate declines).`);
  const failure = await unlessInterrupted((signal) => run.tryProposed(proposed, signal));
  if (!failure) return say(`It passes, so it is this run's gate. To keep it, run: ${typedProgram(run.repo.env)} init`);
  const { step, problem, log } = failure;
  say(`It is not used, because its ${step} fails before any change: ${printable(problem)}. See ${printable(log)}`);
}
