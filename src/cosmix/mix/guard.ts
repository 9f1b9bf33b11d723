import { endMarked, hostProcessTable, type ProcessInfo, rememberTree } from "../../host/processes/index.ts";
import { type Environment, ownCommand, signalGroup, start } from "../../host/program.ts";
import { errnoOf } from "../../host/refusal.ts";
import { MARKER_PREFIX, RUNNER_COMMAND } from "./channel.ts";

/** A variable that all of one script's processes inherit. Its name is unique, so that scripts can nest. */
export function newMarker(): string {
  return `${MARKER_PREFIX}${crypto.randomUUID().replaceAll("-", "")}`;
}

export function marked(env: Environment, marker: string): Environment {
  return { ...env, [marker]: "1" };
}

function signalIfRunning(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (errnoOf(error) !== "ESRCH") throw error;
  }
}

/**
 * Kills a script with its group, and gives the descendants that it had. One that has cleared its environment is known
 * only by its descent, so the script is held still, and kept alive, until they are noted.
 */
export async function killScript(pid: number): Promise<ProcessInfo[]> {
  signalIfRunning(pid, "SIGSTOP");
  const descendants = await rememberTree(pid).catch(() => []);
  signalGroup(pid, "SIGKILL");
  signalIfRunning(pid, "SIGKILL");
  return descendants;
}

export async function endScriptProcesses(marker: string, descendants?: readonly ProcessInfo[]): Promise<void> {
  await endMarked(marker, "1", hostProcessTable(), descendants);
}

/** Waits for the end of its input, and holds the script still for the sweep. If that cannot run, it kills the group. */
const WATCH = 'read _; kill -s STOP "$0"; "$@" "$0" || kill -s KILL -- "-$0" "$0"';

/**
 * Ends a script if this process dies first, even by SIGKILL. A busy script cannot watch for that itself,
 * so a shell does, by holding a pipe that closes when we are gone. Dispose of it to call it off.
 */
export function guardAgainstOrphaning(pid: number, marker: string): Disposable {
  const watcher = start(["/bin/sh", "-c", WATCH, String(pid), ...ownCommand(), RUNNER_COMMAND, marker], {
    stdin: "pipe",
    stdout: "ignore",
    stderr: "ignore",
    detached: true,
  });
  return { [Symbol.dispose]: () => watcher.kill("SIGKILL") };
}
