import { endMarked } from "../../host/processes/index.ts";
import { type Environment, ownCommand, start } from "../../host/program.ts";
import { MARKER_PREFIX, RUNNER_COMMAND } from "./channel.ts";

/** A variable that all of one script's processes inherit. Its name is unique, so that scripts can nest. */
export function newMarker(): string {
  return `${MARKER_PREFIX}${crypto.randomUUID().replaceAll("-", "")}`;
}

export function marked(env: Environment, marker: string): Environment {
  return { ...env, [marker]: "1" };
}

export async function endScriptProcesses(marker: string): Promise<void> {
  await endMarked(marker, "1");
}

/** Waits for the end of its input, kills the script with its group, and has the rest swept up by marker. */
const WATCH = 'read _; kill -s KILL -- "-$0" "$0"; exec "$@"';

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
