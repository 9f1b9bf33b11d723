import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { homeFolder } from "../../../host/folders.ts";
import { isWithin } from "../../../host/paths.ts";
import type { Environment } from "../../../host/program.ts";

/** What a sandbox must show for the programs on PATH to run. */

export const SYSTEM_FOLDERS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"],
  ...["/snap", "/nix/store", "/gnu/store"],
];

/** A folder that has one of these beside `bin` is an installation, and not somebody's project or settings. */
const INSTALLATION_SIGNS = [
  ...["libexec", "shims", "pkg/tool", "pyvenv.cfg", "conda-meta", "Cellar", "tools/image", "install/global"],
  ...["lib/node_modules", "lib/modules", "lib/rustlib", "lib/pkgconfig"],
];

/** Where version managers keep what their shims run, by their variable and by default within the home. */
const MANAGED: [variable: string, inHome: string][] = [
  ["RUSTUP_HOME", ".rustup"],
  ["UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"],
  ["JAVA_HOME", ".sdkman/candidates"],
  ["GOROOT", "sdk"],
];
const ALSO_IN_HOME = [".local/lib", ".tool-versions"];
const CERTIFICATES = /(CA_(BUNDLE|CERTS)|CAINFO|SSL_CERT_(FILE|DIR)|PIP_CERT)$/;

function realPath(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    // A dead link, or a folder that this user may not enter, holds no program.
    return undefined;
  }
}

function installationOf(folder: string, home: string): string | undefined {
  const [modules] = folder.match(/^.*?\/node_modules(?=\/|$)/) ?? [];
  const root = dirname(folder);
  // These have the same layout, and hold much else.
  const isPersonal = isWithin(root, home) || root === join(home, ".local");
  const isInstalled = !isPersonal && /^(s?bin|shims|condabin)$/.test(basename(folder));
  return modules ?? (isInstalled && INSTALLATION_SIGNS.some((sign) => existsSync(join(root, sign))) ? root : undefined);
}

/** A program, what it links to, and the installation that that is part of. */
export function filesOfProgram(program: string, home: string): string[] {
  const real = realPath(program) ?? program;
  return [program, installationOf(dirname(real), home) ?? real];
}

function filesOfPathEntry(entry: string, home: string): string[] {
  const folder = realPath(entry);
  if (!folder || isWithin(folder, home)) return [];
  if (SYSTEM_FOLDERS.some((system) => isWithin(system, folder))) return [entry];
  const links = readdirSync(folder, { withFileTypes: true }).filter((each) => each.isSymbolicLink());
  const linked = links.flatMap(({ name }) => filesOfProgram(join(folder, name), home).slice(1));
  return [installationOf(entry, home) ?? entry, installationOf(folder, home) ?? folder, ...linked];
}

export function toolchainsOf(env: Environment): string[] {
  const home = homeFolder(env);
  const onPath = (env.PATH ?? "").split(":").filter(isAbsolute);
  return [
    ...onPath.flatMap((entry) => filesOfPathEntry(entry, home)),
    ...MANAGED.map(([variable, inHome]) => env[variable] || join(home, inHome)),
    ...ALSO_IN_HOME.map((file) => join(home, file)),
    ...Object.entries(env).flatMap(([name, path = ""]) => (CERTIFICATES.test(name) ? path : [])),
  ].filter((path) => isAbsolute(path) && !isWithin(path, home));
}

/** cosaw-mcp itself. Run from source, it needs its package, which may be the very checkout that is to be hidden. */
export function filesOfCosaw(program: readonly string[], home: string): string[] {
  return program.filter(isAbsolute).flatMap((word) => {
    const [, root] = (realPath(word) ?? word).match(/^(.*)\/src\/bin\/[\w-]+\.ts$/) ?? [];
    const parts = root ? ["src", "node_modules", "package.json", "tsconfig.json"].map((part) => join(root, part)) : [];
    return [...filesOfProgram(word, home), ...parts];
  });
}
