import { dirname, join, resolve } from "node:path";
import { listFolder, readText } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import { isWithin } from "../../../host/paths.ts";
import type { Environment } from "../../../host/program.ts";
import type { Mount } from "../../../host/sandbox/policy.ts";
import { checkoutsOf } from "../environment/environment.ts";
import { INSIDE } from "./inside-paths.ts";
import { placesOf, type Site } from "./places.ts";
import { filesOfCosaw, SYSTEM_FOLDERS, toolchainsOf } from "./toolchains.ts";

export function mounted(access: Mount["access"], paths: readonly string[]): Mount[] {
  return paths.map((path) => ({ path: resolve(path), access }));
}

/** A store may borrow from others in turn. */
function objectStores(store: string): string[] {
  const lines = (readText(join(store, "info", "alternates")) ?? "").split("\n").filter((line) => /^[^#]/.test(line));
  return [store, ...lines.flatMap((line) => objectStores(resolve(store, line)))];
}

/** What a checkout is made from. A submodule's config may hold a token, and a clone of it does without. */
function repoMounts(gitDir: string, blank: string): Mount[] {
  const modules = join(gitDir, "modules");
  const configs =
    listFolder(modules).length > 0 ? [...new Bun.Glob("**/config").scanSync({ cwd: modules, absolute: true })] : [];
  const keys: Mount = { path: join(INSIDE.gitDir, "git-crypt"), source: join(gitDir, "git-crypt"), access: "read" };
  return [
    ...mounted("read", [...objectStores(join(gitDir, "objects")), join(gitDir, "lfs", "objects"), modules]),
    ...configs.map((path): Mount => ({ path, source: blank, access: "read" })),
    keys,
  ];
}

/** These are out of sight wherever they lie, even within a toolchain or a folder that the config lists. */
function privateFolders({ repo, env, path }: Site): string[] {
  const tmux = join(env.TMUX_TMPDIR || "/tmp", `tmux-${process.getuid?.()}`);
  const sockets = [env.SSH_AUTH_SOCK, env.DOCKER_HOST?.match(/^unix:\/\/(.*)/)?.[1], "/var/run/docker.sock"];
  return [
    ...checkoutsOf(env, repo.root),
    ...[repo.gitDir, repo.home, dirname(path), tmux, env.XDG_RUNTIME_DIR, ...sockets].flatMap((each) => each || []),
  ];
}

/** A path as `sandbox.read` or `sandbox.write` has it. */
export function listedPath(path: string, root: string, env: Environment): string {
  return resolve(
    root,
    path.replace(/^~(?=\/|$)/, () => homeFolder(env)),
  );
}

/** What everything that runs in a checkout sees. `env` is fitted to that checkout. */
export function mountsOf(site: Site, env: Environment): Mount[] {
  const { repo, config, path, program } = site;
  const places = placesOf(site);
  const home = homeFolder(env);
  const hidden = privateFolders(site);
  const listed = (paths: readonly string[] = []): string[] => paths.map((each) => listedPath(each, repo.root, env));
  // An agent can put a link on PATH inside its checkout, and must not have that followed.
  const ownPath = (env.PATH ?? "").split(":").filter((entry) => !isWithin(path, resolve(path, entry)));
  const tools = toolchainsOf({ ...site.env, PATH: ownPath.join(":") });
  return [
    ...mounted("read", SYSTEM_FOLDERS),
    ...mounted("hidden", hidden),
    { path: "/tmp", source: places.temp, access: "write" },
    { path: home, source: places.home, access: "write" },
    ...mounted("read", [
      ...tools.filter((tool) => !hidden.some((each) => isWithin(each, tool))),
      ...filesOfCosaw(program, home),
    ]),
    ...mounted("read", listed(config.sandbox?.read)),
    ...mounted("write", listed(config.sandbox?.write)),
    ...repoMounts(repo.gitDir, places.blank),
    { path, access: "write" },
    { path: join(path, ".git"), access: "read" },
    { path: INSIDE.gitDir, source: places.gitDir, access: "write" },
  ];
}
