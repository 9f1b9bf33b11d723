import { tryGate } from "../../engine/commands/workflow/trial.ts";
import { typedProgram } from "../../engine/contract/surfaces.ts";
import { type Config, describeCommands, overlay } from "../../engine/model/config.ts";
import { answerPath } from "../../engine/store/config/load.ts";
import { type Proposal, proposeCommands } from "../../engine/store/config/propose.ts";
import type { Repo } from "../../engine/store/repo.ts";
import { writeJson } from "../../host/files.ts";
import { Refusal } from "../../host/refusal.ts";
import { printable } from "./progress.ts";
import { agrees, say } from "./terminal.ts";

/** How `run` comes by a gate in a repo that has no config. */

function describe({ gate, setup }: Config): string {
  return printable(describeCommands(gate) + (setup.length > 0 ? `, after ${describeCommands(setup)}` : ""));
}

/** A setup from the person's own config overrides the proposed one, as it would the repo's. */
function withProposal(config: Config, { gate, setup }: Proposal): Config {
  return overlay(config, config.setup.length > 0 ? { gate } : { gate, setup });
}

/** The answer is kept for this clone, outside the work tree: it is asked once, and `git status` does not change. */
export async function askAboutGate(repo: Repo, config: Config): Promise<void> {
  const proposal = proposeCommands(repo.checkout);
  if (!proposal.gate) return;
  const commands = describe(withProposal(config, proposal));
  const accepted = await agrees(`This repo has no COSAW config. Merge only what passes ${commands}?`);
  writeJson(answerPath(repo), accepted ? proposal : {}, { durable: true });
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

/** With nobody to ask: the proposal, if it passes on the base. It holds for this workflow alone. */
export async function provenGate(repo: Repo, config: Config, base: string): Promise<Proposal | undefined> {
  const proposal = proposeCommands(repo.checkout);
  if (!proposal.gate) {
    say("This repo has no COSAW config, and its files suggest no gate. Set one in .cosaw/config.json.");
    return undefined;
  }
  const proposed = withProposal(config, proposal);
  say(`This repo has no COSAW config. Trying ${describe(proposed)} in a clean checkout (--no-gate declines).`);
  const failure = await unlessInterrupted((signal) => tryGate(repo, proposed, base, signal));
  if (!failure) {
    say(`It passes, so it is this run's gate. To keep it, run: ${typedProgram(repo.env)} init`);
    return proposal;
  }
  const { step, problem, log } = failure;
  say(`It is not used, because its ${step} fails before any change: ${printable(problem)}. See ${printable(log)}`);
  return undefined;
}
