import { join } from "node:path";
import { acquireLock } from "../../../host/flock.ts";
import { Git } from "../../../host/git/git.ts";
import { runLogged } from "../../../host/logged-command.ts";
import { endMarked } from "../../../host/processes/index.ts";
import type { Commands, Config } from "../../model/config.ts";
import { environmentFor } from "../../session/environment/environment.ts";
import { MARK } from "../../session/runtime.ts";
import { checkoutAt } from "../../session/worktree/checkout.ts";
import { copyFromCheckout, includedFiles, submoduleCommands } from "../../session/worktree/set-up.ts";
import { awaitRoomForGate } from "../../store/gate-room.ts";
import { cosawProgram, shortHash, worktreesFolder } from "../../store/owner.ts";
import type { Repo } from "../../store/repo.ts";
import { claimSlot, slotVariables } from "../../store/slots.ts";
import { workflowEnvironment } from "./create.ts";

export interface TrialFailure {
  step: "setup" | "gate";
  /** The command that failed, and how. */
  problem: string;
  log: string;
}

/** Runs setup and gate on a commit, in a checkout made for that and then removed. Returns why they failed, if they did. */
export async function tryGate(
  repo: Repo,
  config: Config,
  { target, base }: { target: string; base: string },
  signal: AbortSignal,
): Promise<TrialFailure | undefined> {
  const { setup, gate, timeouts } = config;
  const worktree = join(worktreesFolder(repo), "trial");
  const log = join(repo.live, "trial.log");
  const mark = `${shortHash(worktree)}-trial`;
  const inherited = { ...(await workflowEnvironment(repo)), [MARK]: mark };
  const git = new Git(repo.root, inherited);
  const checkout = () =>
    checkoutAt({ repo, env: inherited, config, target, path: worktree, program: cosawProgram(repo.env) });
  const clear = async (): Promise<void> => {
    await endMarked(MARK, mark);
    await checkout().remove();
  };
  const attempt = async (step: TrialFailure["step"], commands: Commands): Promise<TrialFailure | undefined> => {
    const fitted = environmentFor(inherited, { checkout: repo.root, worktree });
    const env = { ...fitted, ...slotVariables(repo.home, worktree), PWD: worktree };
    const { ok, tail } = await runLogged(commands, {
      cwd: worktree,
      env,
      log,
      timeoutSeconds: timeouts[step],
      signal,
      prepare: (launch) => checkout().prepare(launch),
    });
    return ok ? undefined : { step, problem: tail.match(/\[(.*)\]$/)?.[1] ?? "it failed", log };
  };

  using _lock = await acquireLock(join(repo.live, "trial.lock"), signal);
  // One that was killed has left its checkout.
  await clear();
  try {
    claimSlot(repo.home, worktree, false);
    await checkout().create({ detachedAt: base }, { timeoutMs: timeouts.setup * 1000, signal });
    copyFromCheckout({ git }, worktree, await includedFiles(git));
    const failure = await attempt("setup", [...submoduleCommands(worktree), ...setup]);
    if (failure) return failure;
    using _room = await awaitRoomForGate(repo, config, signal);
    return await attempt("gate", gate);
  } finally {
    await clear();
  }
}
