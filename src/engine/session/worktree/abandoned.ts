import { commitTree, mergeTrees } from "../../../host/git/commits.ts";
import type { Git } from "../../../host/git/git.ts";
import { isAncestor, readRef, treeOfCommit } from "../../../host/git/refs.ts";
import type { Keep } from "./save.ts";

/** Work that an agent did in its worktree and that HEAD does not show: in the reflog, and in the stash. */

export interface Stray {
  commit: string;
  /** What a person knows it by. */
  label: string;
}

export interface Abandoned {
  stashed: Stray[];
  /** Commits that HEAD moved away from, by a checkout or a reset. */
  leftBehind: Stray[];
  /** Commits that an amend or a rebase replaced. They are kept, but are not worth a word. */
  replaced: string[];
}

interface Move {
  commit: string;
  seconds: number;
  action: string;
  subject: string;
}

const LEAVES_A_COMMIT = /^(checkout|reset):/;
const MAKES_NO_COMMIT = /^(checkout:|reset:|cosaw:|$)|: Fast-forward$|^(rebase|pull)[^:]*\((start|abort|finish)\)/;

/** Newest first. */
async function reflogOf(git: Git, ref: string): Promise<Move[]> {
  const format = "--format=%H%x1f%gd%x1f%gs%x1f%s";
  const lines = await git.fields([
    "log",
    "-g",
    "-z",
    "--no-show-signature",
    "--date=unix",
    "--ignore-missing",
    format,
    ref,
  ]);
  return lines.map((line) => {
    const [commit = "", selector = "", action = "", subject = ""] = line.split("\x1f");
    return { commit, seconds: Number(selector.match(/\{(\d+)\}/)?.[1]), action, subject };
  });
}

/** Whether merging the commit would change the work. */
async function addsTo(git: Git, work: string, commit: string): Promise<boolean> {
  if (await isAncestor(git, commit, work)) return false;
  const merged = await mergeTrees(git, work, commit).catch(() => undefined);
  return merged?.conflicts.length !== 0 || merged.tree !== (await treeOfCommit(git, work));
}

/** `git stash --include-untracked` keeps those files in a third parent. */
async function stashAddsTo(git: Git, work: string, stash: string): Promise<boolean> {
  const untracked = await git.ask(["diff", "--name-only", "--no-renames", "--diff-filter=D", `${stash}^3`, work]);
  return Boolean(untracked) || addsTo(git, work, stash);
}

/** All worktrees share one stash, so an entry is the agent's only if it was made where and when the agent was. */
async function stashesOf(git: Git, branch: string, moves: readonly Move[]): Promise<Stray[]> {
  const visited = moves.flatMap(({ action }) => action.match(/^checkout: moving from .* to (.*)$/)?.[1] ?? []);
  const places = visited.length > 0 ? [...visited, "(no branch)"] : [];
  const since = moves.at(-1)?.seconds ?? Infinity;
  const found: Stray[] = [];
  for (const [index, { commit, seconds, action }] of (await reflogOf(git, "refs/stash")).entries()) {
    const place = action.match(/^(?:WIP on|On) ([^:]+):/)?.[1] ?? "";
    const parent = places.includes(place) && seconds >= since && (await readRef(git, `${commit}^1`));
    if (place === branch || moves.some((move) => move.commit === parent))
      found.push({ commit, label: `stash@{${index}}` });
  }
  return found;
}

/** The stash as it stands, each entry labelled with its message. */
export async function listStash(git: Git): Promise<Stray[]> {
  return (await reflogOf(git, "refs/stash")).map(({ commit, action }) => ({ commit, label: action }));
}

/**
 * `git stash; …; git stash pop` in a clean worktree pops somebody else's entry. Finds those of the earlier entries
 * that are in the work, and puts back any that has left the stash.
 */
export async function reclaimStash(git: Git, earlier: readonly Stray[], base: string, work: string): Promise<Stray[]> {
  const taken: Stray[] = [];
  for (const entry of earlier) {
    const exists = await readRef(git, entry.commit);
    if (!exists || (await stashAddsTo(git, work, entry.commit)) || !(await stashAddsTo(git, base, entry.commit)))
      continue;
    const isListed = (await listStash(git)).some(({ commit }) => commit === entry.commit);
    if (!isListed) await git.run(["stash", "store", "--message", entry.label, entry.commit]);
    taken.push(entry);
  }
  return taken;
}

/** What the agent made that `work` does not hold. */
export async function findAbandoned(git: Git, branch: string, work: string): Promise<Abandoned> {
  const moves = await reflogOf(git, "HEAD");
  const left = new Set(
    moves
      .filter(({ commit }, index) => {
        const next = moves[index - 1];
        return next !== undefined && next.commit !== commit && LEAVES_A_COMMIT.test(next.action);
      })
      .map(({ commit }) => commit),
  );
  const made = new Map(
    moves.filter(({ action }) => !MAKES_NO_COMMIT.test(action)).map((move) => [move.commit, move.subject]),
  );
  made.delete(work);
  const tips = made.size > 0 ? await git.run(["merge-base", "--independent", work, ...made.keys()]) : "";

  const found: Abandoned = { stashed: [], leftBehind: [], replaced: [] };
  for (const commit of tips.split("\n").filter((tip) => made.has(tip))) {
    if (!(await addsTo(git, work, commit))) continue;
    if (left.has(commit)) found.leftBehind.push({ commit, label: made.get(commit) ?? "" });
    else found.replaced.push(commit);
  }
  for (const stash of await stashesOf(git, branch, moves)) {
    if (await stashAddsTo(git, work, stash.commit)) found.stashed.push(stash);
  }
  return found;
}

/** The reflog goes with the worktree, so these commits become the parents of one on a ref. Returns a sentence to say so. */
export async function keepAbandoned(
  git: Git,
  branch: string,
  work: string,
  { repo, ref }: Keep,
): Promise<string | undefined> {
  const { stashed, leftBehind, replaced } = await findAbandoned(git, branch, work);
  const named = [...leftBehind, ...stashed].map(({ commit }) => commit);
  const [first, ...others] = [...named, ...replaced];
  if (!first) return undefined;
  const earlier = await readRef(repo, ref);
  const parents = [first, ...others, ...(earlier ? [earlier] : [])];
  const holder = await commitTree(git, { tree: `${first}^{tree}`, parents, message: "Keep abandoned work" });
  await repo.run(["update-ref", ref, await git.share(holder)]);
  if (named.length === 0) return undefined;
  const commits = named.map((commit) => commit.slice(0, 12)).join(", ");
  return `Work that it stashed or left off its branch (${commits}) is kept on ${ref}.`;
}
