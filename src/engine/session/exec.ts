import { rmSync } from "node:fs";
import { join } from "node:path";
import { readJson, writeJson } from "../../host/files.ts";
import type { Environment } from "../../host/program.ts";

interface Launch {
  command: string[];
  env: Environment;
}

/** Through a private file, so that the environment is neither the tmux server's nor in anyone's argument list. */
export function leaveLaunch(folder: string, launch: Launch): void {
  writeJson(join(folder, "launch.json"), launch, { mode: 0o600 });
}

export function discardLaunch(folder: string): void {
  rmSync(join(folder, "launch.json"), { force: true });
}

/** The first program in an agent's pane. It becomes the agent, and so leaves no process of its own. */
export function becomeAgent(folder: string): never {
  const launch = readJson<Launch>(join(folder, "launch.json"));
  discardLaunch(folder);
  const [program] = launch?.command ?? [];
  if (!launch || !program || !process.execve) throw new Error(`${folder} holds no agent to start.`);
  return process.execve(program, launch.command, { ...launch.env, TERM: process.env.TERM });
}
