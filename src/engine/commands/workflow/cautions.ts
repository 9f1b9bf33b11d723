import { join } from "node:path";
import { Git } from "../../../host/git/git.ts";
import { messageOf } from "../../../host/refusal.ts";
import type { Caution } from "../../contract/caution.ts";
import type { Config } from "../../model/config.ts";
import type { WorkflowRecord } from "../../model/workflow.ts";
import { checkoutsOf, environmentFor, STARTED_IN } from "../../session/environment/environment.ts";
import { findLeaks } from "../../session/environment/leaks.ts";
import { findLostPrograms } from "../../session/environment/lost-programs.ts";
import { findPythonLeaks } from "../../session/environment/python-leaks.ts";
import type { Engine } from "../../session/runtime.ts";
import { sandboxCautions } from "../../session/sandbox/cautions.ts";
import { includedFiles, personalFiles } from "../../session/worktree/set-up.ts";
import { worktreesFolder } from "../../store/owner.ts";
import type { Repo } from "../../store/repo.ts";
import { lostThresholds } from "../../store/thresholds.ts";
import { findUnseenFiles } from "./unseen-files.ts";

/** These checks only advise, so one that breaks stops nothing. But it must not pass for one that found nothing. */
function unchecked(error: unknown): Caution[] {
  return [
    { detail: `A check of the repo could not be made (${messageOf(error)}).`, remedy: "Put that right to have it." },
  ];
}

/** What would make a gate in a worktree test the person's checkout, or miss a program that the person has. */
export async function isolationCautions(repo: Repo, config: Config, base: string): Promise<Caution[]> {
  if (config.gate.length + config.task_gate.length + config.setup.length === 0)
    return sandboxCautions(repo, config).catch(unchecked);
  const theirs = { ...repo.env, [STARTED_IN]: repo.checkout };
  const worktree = join(worktreesFolder(repo), "new");
  const env = environmentFor(theirs, { checkout: repo.root, worktree });
  const checkouts = checkoutsOf(theirs, repo.root);
  const git = new Git(repo.checkout, repo.env);
  const included = await includedFiles(git.in(repo.root));
  const surroundings = { git, base, config, checkouts, included, worktree, env };
  const found = [
    findLeaks(surroundings),
    findPythonLeaks(surroundings),
    findLostPrograms(surroundings, theirs),
    sandboxCautions(repo, config),
  ];
  return (await Promise.all(found).catch(unchecked)).flat();
}

async function tell({ warn, env }: Engine, find: () => Promise<Caution[]>): Promise<void> {
  // A main session writes its briefs in a worktree, about what it sees there.
  if (!warn || env.COSAW_SESSION) return;
  const cautions = await find().catch(unchecked);
  for (const { detail, remedy } of cautions) warn(`Warning: ${detail.replace(/\p{Cc}/gu, " ")} ${remedy}`);
}

export function warnOfUnseenFiles(engine: Engine, repo: Repo, base: string, text: string): Promise<void> {
  return tell(engine, async () => {
    const copied = await personalFiles(new Git(repo.root, repo.env));
    return findUnseenFiles(new Git(repo.checkout, repo.env), { text, base, copied });
  });
}

export function warnOfSurroundings(
  engine: Engine,
  repo: Repo,
  { config, base }: Pick<WorkflowRecord, "config" | "base">,
): Promise<void> {
  return tell(engine, async () => {
    const thresholds = lostThresholds(repo.home);
    return [...(await isolationCautions(repo, config, base)), ...(thresholds ? [thresholds] : [])];
  });
}
