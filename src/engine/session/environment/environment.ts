import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { homeFolder } from "../../../host/folders.ts";
import { leadsInto, placeIn, replacePaths } from "../../../host/path-mentions.ts";
import type { Environment } from "../../../host/program.ts";
import {
  baseOfVenv,
  editableInstallOf,
  isVenv,
  OWN_VENV,
  packageFoldersOf,
} from "../../store/config/python-environment.ts";

/** In a workflow's environment: the checkout that it was started in, which need not be the main one. */
export const STARTED_IN = "COSAW_STARTED_IN";

/** What `npm run` and its kin tell a script about the package that it belongs to, and the state of direnv. */
const ABOUT_THE_CALLER = [
  /^npm_(package_|lifecycle_|command$|execpath$|config_local_prefix$)/,
  /^(INIT_CWD|PROJECT_CWD|PNPM_SCRIPT_SRC_DIR|PNPM_PACKAGE_NAME|BERRY_BIN_FOLDER)$/,
  /^DIRENV_(DIR|FILE|DIFF|WATCHES)$/,
];
const ABOUT_THE_VENV = /^(VIRTUAL_ENV|VIRTUAL_ENV_PROMPT|_OLD_VIRTUAL_\w+|POETRY_ACTIVE|PIPENV_ACTIVE)$/;
/** The user's and the programs' own state, which is the same wherever they work. */
const NEVER_MOVED = /^(HOME|TMPDIR|TMUX_TMPDIR|(XDG|COSAW|COSMIX|CLAUDE|GIT|SSH)_\w+)$/;
const CODE_FILE = /\.([cm]?[jt]s|py|rb|sh|jar|so|dylib)$|^Gemfile$|^go\.(work|mod)$/;

export interface Places {
  checkout: string;
  worktree: string;
}

/** A repo of dotfiles holds the whole home, with every tool of the user's, so nothing counts as leading into it. */
export function checkoutsOf(env: Environment, checkout: string): string[] {
  const all = new Set([env[STARTED_IN] ?? checkout, checkout]);
  const innermostFirst = [...all].sort((one, other) => other.length - one.length);
  return innermostFirst.filter((each) => !leadsInto(each, homeFolder(env)));
}

/** A key or a database is not code, and a worktree that has no copy still needs it. */
export function isDataFile(path: string): boolean {
  const stats = existsSync(path) ? statSync(path) : undefined;
  if (!stats || stats.isDirectory()) return false;
  const isProgram = stats.isFile() && (stats.mode & 0o111) !== 0;
  return !isProgram && !CODE_FILE.test(basename(path));
}

/** Where a path lies among a checkout's files. The git folder is every worktree's. */
export function placeOf(path: string, checkouts: string[]): string | undefined {
  const place = checkouts.map((checkout) => placeIn(checkout, path)).find((each) => each !== undefined);
  return /^\.git(\/|$)/.test(place ?? "") ? undefined : place;
}

function moved(path: string, checkouts: string[], worktree: string): string {
  if (leadsInto(worktree, path)) return path;
  const place = placeOf(path, checkouts);
  if (place === undefined) return path;
  const twin = join(worktree, place, path.endsWith("/") ? "/" : "");
  return isDataFile(path) && !existsSync(twin) ? path : twin;
}

/** The virtual environments in use that belong to the checkout: they lie in it, or import from it. */
function venvsOf(env: Environment, checkouts: string[]): string[] {
  const onPath = (env.PATH ?? "").split(":").filter((entry) => entry.startsWith("/") && basename(entry) === "bin");
  const candidates = new Set([...(env.VIRTUAL_ENV ? [env.VIRTUAL_ENV] : []), ...onPath.map((entry) => dirname(entry))]);
  const belongs = (venv: string, checkout: string): boolean =>
    leadsInto(checkout, venv) || editableInstallOf(checkout, packageFoldersOf(venv)) !== undefined;
  return [...candidates].filter((venv) => isVenv(venv) && checkouts.some((checkout) => belongs(venv, checkout)));
}

/** Swaps a virtual environment for the worktree's own. Until setup has made that, PATH falls through to the same Python. */
function withOwnVenv(env: Environment, venv: string, checkouts: string[], worktree: string): Environment {
  const own = [moved(venv, checkouts, worktree), join(worktree, OWN_VENV)].filter((each) => leadsInto(worktree, each));
  const entries = (env.PATH ?? "").split(":");
  const base = baseOfVenv(venv);
  const instead = [...own.map((each) => join(each, "bin")), ...(base && !entries.includes(base) ? [base] : [])];
  const swapped = entries.flatMap((entry) => (placeIn(venv, entry) === "bin" ? instead : entry));
  const PATH = [...new Set(swapped)].join(":");
  if (env.VIRTUAL_ENV !== venv) return { ...env, PATH };
  const inactive = Object.fromEntries(Object.entries(env).filter(([name]) => !ABOUT_THE_VENV.test(name)));
  // Poetry fails on a VIRTUAL_ENV that is not there.
  const made = own.find(isVenv);
  return { ...inactive, PATH, ...(made && { VIRTUAL_ENV: made }) };
}

/** A venv that setup made is active, so that an agent's `pip install` and a test's subprocess use it too. */
function withVenvActive(env: Environment, venv: string): Environment {
  if (!isVenv(venv) || env.VIRTUAL_ENV === venv) return env;
  return { ...env, VIRTUAL_ENV: venv, PATH: [join(venv, "bin"), ...(env.PATH ? [env.PATH] : [])].join(":") };
}

/** The environment for work in a worktree: whatever led into the user's checkout leads to the same place here. */
export function environmentFor(env: Environment, { checkout, worktree }: Places): Environment {
  const checkouts = checkoutsOf(env, checkout);
  let swapped = env;
  for (const venv of venvsOf(env, checkouts)) swapped = withOwnVenv(swapped, venv, checkouts, worktree);

  const result: Environment = {};
  for (const [name, value] of Object.entries(swapped)) {
    if (value === undefined || name === STARTED_IN || ABOUT_THE_CALLER.some((kind) => kind.test(name))) continue;
    result[name] = NEVER_MOVED.test(name)
      ? value
      : replacePaths(value, [worktree, ...checkouts], (path) => moved(path, checkouts, worktree));
  }
  // Go fails on a GOWORK that is not there, and go.work is often not committed.
  if (result.GOWORK !== env.GOWORK && !existsSync(result.GOWORK ?? "")) delete result.GOWORK;
  return withVenvActive(result, join(worktree, OWN_VENV));
}
