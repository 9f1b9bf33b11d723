import { join } from "node:path";
import { writeAtomically } from "../../../host/files.ts";
import type { Git } from "../../../host/git/git.ts";
import type { Environment } from "../../../host/program.ts";
import { adminFolderOf } from "./checkouts.ts";

/** Git names the protocol that it does not know, and that name is all that a script's output can say. */
const NOWHERE = "cosaw-agents-do-not-push://";

async function rewriteRules(worktree: Git): Promise<string[]> {
  const listing = await worktree.ask(["config", "-z", "--get-regexp", "^remote\\..*\\.(push)?url$"]);
  const entries = (listing ?? "").split("\0").map((entry) => entry.split("\n"));
  const urls = (kind: string): string[] => entries.flatMap(([key, url]) => (url && key?.endsWith(kind) ? [url] : []));
  const fetched = urls(".url");
  // Git applies only `insteadOf` to a pushurl, and that must not catch a fetch.
  const onlyPushed = urls(".pushurl").filter((url) => !fetched.some((other) => other.startsWith(url)));
  const quoted = (url: string): string => `"${url.replace(/["\\]/g, "\\$&")}"`;
  return [
    ...fetched.map((url) => `pushInsteadOf = ${quoted(url)}`),
    ...onlyPushed.map((url) => `insteadOf = ${quoted(url)}`),
  ];
}

/**
 * The variables that make a push to the repo's remotes fail, also from a script. Git reads the rules only in this
 * worktree, so a test's own repos and COSAW's own pushes are unaffected, wherever the variables spread.
 */
export async function blockPushes(worktree: Git, folder: string, env: Environment): Promise<Environment> {
  const admin = adminFolderOf(worktree.folder);
  const rules = admin ? await rewriteRules(worktree) : [];
  if (!admin || rules.length === 0) return {};
  const path = join(folder, "no-push.gitconfig");
  writeAtomically(path, [`[url "${NOWHERE}"]`, ...rules, ""].join("\n"));
  const index = Number(env.GIT_CONFIG_COUNT) || 0;
  return {
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: `includeIf.gitdir:${admin.replace(/[[\]*?\\]/g, "\\$&")}.path`,
    [`GIT_CONFIG_VALUE_${index}`]: path,
  };
}
