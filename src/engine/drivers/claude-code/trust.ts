import { rmSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { withLock } from "../../../host/flock.ts";
import type { Repo } from "../../store/repo.ts";
import type { Trust } from "../set-up.ts";
import { trustKeyOfCheckout, trustKeyOfWorktrees } from "./project-key.ts";
import { editProjectEntry, isTrusted, trust } from "./user-config.ts";

/** Every grant of trust that COSAW made, so that it takes back those and none of the person's own. */
function grantsPath(repo: Repo): string {
  return join(repo.live, "trusted.json");
}

function readGrants(repo: Repo): string[] {
  return readJsonIfWhole<string[]>(grantsPath(repo)) ?? [];
}

/** Whether agents, who work in linked worktrees, start without Claude Code's question. */
function trustsAgents(repo: Repo): boolean {
  return isTrusted(trustKeyOfWorktrees(repo.gitDir), repo.env);
}

/** For agents and for the person's own sessions. The two keys differ in a submodule, or with a separate git folder. */
async function grantTrust(repo: Repo): Promise<void> {
  const keys = new Set([trustKeyOfWorktrees(repo.gitDir), trustKeyOfCheckout(repo.root)]);
  const missing = [...keys].filter((key) => !isTrusted(key, repo.env));
  if (missing.length === 0) return;
  // The note comes first, so that no crash leaves a grant without one.
  withLock(`${grantsPath(repo)}.lock`, () => {
    writeJson(grantsPath(repo), [...new Set([...readGrants(repo), ...missing])], { durable: true });
  });
  for (const key of missing) await trust(key, repo.env);
}

async function withdrawTrust(repo: Repo, notedElsewhere: string[]): Promise<void> {
  for (const key of [...readGrants(repo), ...notedElsewhere]) {
    await editProjectEntry(key, repo.env, (project) => {
      if (project.hasTrustDialogAccepted) project.hasTrustDialogAccepted = false;
    });
  }
  rmSync(grantsPath(repo), { force: true });
}

export const repoTrust: Trust = { isGranted: trustsAgents, grant: grantTrust, withdraw: withdrawTrust };
