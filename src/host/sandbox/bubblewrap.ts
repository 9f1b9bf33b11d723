import { lstatSync, rmSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin } from "../paths.ts";
import { type Environment, run } from "../program.ts";
import { Refusal } from "../refusal.ts";
import type { Mount, Policy } from "./policy.ts";

const ISOLATION = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent"];
const KERNEL_FOLDERS = ["--dev", "/dev", "--proc", "/proc"];

function refuse(problem: string, remedy: string): never {
  throw new Refusal("unavailable", `The sandbox was asked for, and cannot work here: ${problem} Nothing was started.`, [
    remedy,
  ]);
}

function findBubblewrap(env: Environment, platform = process.platform): string {
  if (platform !== "linux") refuse("it needs Linux.", "Run COSAW in a Linux VM, or turn sandbox off in the config.");
  // A relative entry would lead into the checkout, where an agent can put a program of any name.
  const PATH = (env.PATH ?? "").split(":").filter((entry) => entry.startsWith("/"));
  return (
    Bun.which("bwrap", { PATH: PATH.join(":") }) ??
    refuse("bubblewrap is not installed.", "Install it: apt install bubblewrap, or dnf install bubblewrap.")
  );
}

/** Throws a `Refusal`, with the remedy, unless a sandbox can start on this host. */
export async function probeSandbox(env: Environment, platform = process.platform): Promise<void> {
  const trial = [findBubblewrap(env, platform), ...ISOLATION, "--ro-bind", "/", "/", ...KERNEL_FOLDERS, "true"];
  const { code, stderr } = await run(trial, { env: { PATH: "/usr/bin:/bin" }, cwd: "/", timeoutMs: 20_000 });
  if (code === 0) return;
  refuse(
    `bubblewrap says "${stderr.trim()}".`,
    "It needs user namespaces. On Ubuntu 24.04 and later, load the AppArmor profile bwrap-userns-restrict. In Docker, " +
      "pass --security-opt for each of seccomp=unconfined, apparmor=unconfined and systempaths=unconfined.",
  );
}

export function canSandbox(env: Environment): Promise<boolean> {
  return probeSandbox(env).then(
    () => true,
    () => false,
  );
}

function depthOf({ path }: Mount): number {
  return path.split("/").filter(Boolean).length;
}

function kindOf(path: string): "folder" | "file" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    // A path that this user cannot look at has nothing to show or hide.
    return undefined;
  }
}

/** The mount that shows at a path, among those that come before it. */
function holderOf(path: string, earlier: readonly Mount[]): Mount | undefined {
  return earlier.findLast((mount) => isWithin(mount.path, path));
}

/** Bubblewrap makes each mount point, and would follow a link that an earlier program left on the way to it. */
function clearWay(holder: Mount, path: string): void {
  let place = holder.source ?? holder.path;
  for (const name of relative(holder.path, path).split("/").filter(Boolean)) {
    place = join(place, name);
    if (lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(place);
  }
}

/** Outermost first, without those that would change nothing. */
function effectiveMounts(mounts: readonly Mount[]): Mount[] {
  const kept: Mount[] = [];
  for (const mount of mounts.toSorted((a, b) => depthOf(a) - depthOf(b))) {
    const { path, access, source } = mount;
    const holder = holderOf(mount.path, kept);
    const isShownAlready = !source && !holder?.source && access === (holder?.access ?? "hidden");
    if (isShownAlready || !kindOf(source ?? path)) continue;
    if (holder?.source && holder.access === "write") clearWay(holder, path);
    kept.push(mount);
  }
  return kept;
}

/** The command that runs another within a policy. */
export function confine(policy: Policy, command: readonly string[], env: Environment): string[] {
  const mounts = effectiveMounts(policy.mounts);
  const emptied = mounts.filter(({ access, path }) => access === "hidden" && kindOf(path) === "folder");
  const flagsOf = (mount: Mount): string[] => {
    const { path, access, source = path } = mount;
    if (emptied.includes(mount)) return ["--tmpfs", path];
    return access === "write"
      ? ["--bind", source, path]
      : ["--ro-bind", access === "read" ? source : "/dev/null", path];
  };
  // Last, once the mount points in them are made. An empty folder would otherwise take writes, and drop them.
  const sealed = emptied.filter((mount) => mounts.findLast(({ path }) => path === mount.path) === mount);
  return [
    findBubblewrap(env),
    ...ISOLATION,
    ...(policy.interactive ? [] : ["--new-session"]),
    ...KERNEL_FOLDERS,
    ...mounts.flatMap(flagsOf),
    ...[...sealed.map(({ path }) => path), "/"].flatMap((path) => ["--remount-ro", path]),
    ...Object.entries(policy.variables ?? {}).flatMap((variable) => ["--setenv", ...variable]),
    ...["--chdir", policy.cwd, "--", ...command],
  ];
}
