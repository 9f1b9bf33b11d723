import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { listFolder, readText } from "../../../host/files.ts";
import type { Git } from "../../../host/git/git.ts";
import { leadsInto, pathsIn } from "../../../host/path-mentions.ts";
import type { Environment } from "../../../host/program.ts";
import type { Caution } from "../../contract/caution.ts";
import { type Config, describeCommands } from "../../model/config.ts";
import { isManifest } from "../../store/config/propose.ts";
import { isDataFile, placeOf } from "./environment.ts";

/** The ways back into the user's checkout that no change to the environment can close. */

export interface Surroundings {
  git: Git;
  /** The commit that worktrees will hold. */
  base: string;
  config: Config;
  checkouts: string[];
  /** What .worktreeinclude has copied into each worktree. */
  included: string[];
  /** A worktree that is yet to be made, and the environment that it would get. */
  worktree: string;
  env: Environment;
}

export const FALSE_PASS = "so the gate may pass on your checkout's code instead of the agents'.";

const LINK_MODE = "120000";

function codeNamedIn(text: string, { checkouts }: Surroundings): string | undefined {
  return pathsIn(text, checkouts).find((path) => placeOf(path, checkouts) !== undefined && !isDataFile(path));
}

function inCommands(surroundings: Surroundings): Caution[] {
  return (["setup", "gate", "task_gate"] as const).flatMap((key) => {
    const path = codeNamedIn(surroundings.config[key].flat().join("\n"), surroundings);
    const remedy = "Use a relative path: commands run at the top of each worktree.";
    return path ? { detail: `The config's ${key} names ${path}, ${FALSE_PASS}`, remedy } : [];
  });
}

/** The committed links and manifests: a `replace` in go.mod, a `file:` dependency, `-e` in a requirements file. */
async function inCommit({ git, base, checkouts }: Surroundings): Promise<Caution[]> {
  const suspects = (await git.fields(["ls-tree", "-r", "-z", base])).flatMap((entry) => {
    const [, mode, blob, file = ""] = entry.match(/^(\d+) blob (\w+)\t(.*)$/s) ?? [];
    return mode === LINK_MODE || isManifest(file) ? { blob, file } : [];
  });
  if (suspects.length === 0) return [];
  const header = crypto.randomUUID();
  const input = suspects.map(({ blob }) => `${blob}\n`).join("");
  const [, ...contents] = (await git.run(["cat-file", `--batch=${header}`], { input })).split(header);
  const namesCheckout = new RegExp(`(?<![\\w.-])(${checkouts.map(RegExp.escape).join("|")})(?![\\w.-])`);
  return suspects
    .filter((_, index) => namesCheckout.test(contents[index] ?? ""))
    .map(({ file }) => ({
      detail: `${file} names your checkout by its absolute path, ${FALSE_PASS}`,
      remedy: "Make that path relative, and commit it.",
    }));
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

function inGoWorkspace(surroundings: Surroundings): Caution[] {
  const { env, worktree, checkouts } = surroundings;
  const file =
    env.GOWORK ||
    foldersAbove(worktree)
      .map((folder) => join(folder, "go.work"))
      .find(existsSync);
  const words = (file && readText(file)?.split(/[\s"]+/)) || [];
  const used = words.filter((word) => /^[./]/.test(word) && !word.startsWith("//"));
  const folders = used.map((word) => (word.startsWith("/") ? word : join(dirname(file ?? ""), word)));
  if (!folders.some((folder) => checkouts.some((checkout) => leadsInto(checkout, folder)))) return [];
  return [{ detail: `The Go workspace ${file} uses your checkout, ${FALSE_PASS}`, remedy: "Run with GOWORK=off." }];
}

function linksIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    // PATH often names folders that are absent, or another user's.
    return [];
  }
}

/** What `npm link` and its kin leave among the programs and the global packages. */
function inLinks({ env, checkouts }: Surroundings): Caution[] {
  const searched = (list = ""): string[] => list.split(":").filter((entry) => entry.startsWith("/"));
  const programs = searched(env.PATH);
  const packages = [...programs.map((bin) => join(bin, "../lib/node_modules")), ...searched(env.NODE_PATH)];
  const scopes = packages.filter(existsSync).flatMap((folder) =>
    listFolder(folder)
      .filter((name) => name.startsWith("@"))
      .map((name) => join(folder, name)),
  );
  const link = [...new Set([...packages, ...scopes, ...programs])]
    .flatMap(linksIn)
    .find((path) => basename(path) !== "cosaw-mcp" && checkouts.some((checkout) => leadsInto(checkout, path)));
  if (!link) return [];
  const remedy = `If the gate uses it, remove it: ${describeCommands([["rm", link]])}`;
  return [{ detail: `${link} is a link into your checkout, as npm link makes, ${FALSE_PASS}`, remedy }];
}

/** A copy of a venv still runs the original's programs, and imports what that did. */
function inCopies({ included }: Surroundings): Caution[] {
  const venvs = included.filter((file) => basename(file) === "pyvenv.cfg").map((file) => dirname(file));
  return venvs.map((venv) => ({
    detail: `.worktreeinclude copies the venv ${venv}, which is bound to your checkout, ${FALSE_PASS}`,
    remedy: "Take it out, and have setup make one.",
  }));
}

function inPlacement({ worktree, checkouts }: Surroundings): Caution[] {
  const around = checkouts.find((checkout) => leadsInto(checkout, worktree));
  if (!around) return [];
  const detail = `Worktrees go inside your checkout, under ${relative(around, dirname(worktree))}. Tools look in parent folders, ${FALSE_PASS}`;
  return [{ detail, remedy: "Set COSAW_WORKTREES to a folder outside it." }];
}

export async function findLeaks(surroundings: Surroundings): Promise<Caution[]> {
  if (surroundings.checkouts.length === 0) return [];
  const found = [inCommands, inGoWorkspace, inLinks, inCopies, inPlacement].flatMap((find) => find(surroundings));
  return [...found, ...(await inCommit(surroundings))];
}
