import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import { type Bounds, holderOf, realLocation } from "../guard/checkouts.ts";
import { PUSHES, type Push, pushesIn } from "../guard/pushes.ts";

/** Claude Code's tools that leave the worktree, or wait for a person who is not there. */
const WITHHELD_TOOLS = [
  ...["EnterWorktree", "ExitWorktree", "Workflow", "RemoteTrigger", "ListAgents"],
  ...["AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ProposeGoal"],
];

/** Whoever may enter needs the way out. */
const ENTRANCES: Record<string, string> = { ExitWorktree: "EnterWorktree", ExitPlanMode: "EnterPlanMode" };

export const GUARDED_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit", "Bash", "Monitor", "Agent"];

export const NO_OTHER_WORKTREE =
  "COSAW merges only what is in your own worktree, so work done in another would be lost. Start a subagent without isolation, or do the work yourself.";

/** All that the hook knows. It is the hook's argument, so the guard holds even if COSAW's files are gone. */
export interface Guard extends Bounds {
  /** `agent.allowed_tools`. */
  allowed: string[];
}

export interface ToolCall {
  cwd: string;
  tool_input?: { file_path?: string; notebook_path?: string; command?: string; isolation?: string };
}

export function withheldTools(allowed: readonly string[]): string[] {
  return WITHHELD_TOOLS.filter((tool) => !allowed.includes(tool) && !allowed.includes(ENTRANCES[tool] ?? tool));
}

export function allowsWorktrees(allowed: readonly string[]): boolean {
  return allowed.includes("EnterWorktree");
}

/** Only a rule that names the command counts, such as `Bash(git push:*)`. */
export function allowsPush(allowed: readonly string[], push: Push): boolean {
  return allowed.some((rule) => rule.startsWith(`Bash(${push}`));
}

function refuseWrite(named: string, cwd: string, guard: Guard): string | undefined {
  const expanded = named.replace(/^~(?=\/)/, homedir());
  const path = isAbsolute(expanded) ? expanded : `${cwd}/${expanded}`;
  // After a link, `..` leads to one place if the path is tidied first, and to another if it is not.
  for (const reading of [resolve(path), path]) {
    const holder = holderOf(reading, guard);
    if (!holder || holder.isOwn) continue;
    const inside = relative(holder.folder, realLocation(reading));
    const instead = join(guard.worktree, inside);
    const hasCounterpart = holder.folder !== realLocation(guard.gitDir) && holderOf(instead, guard)?.isOwn;
    const advice = hasCounterpart ? `Use ${instead} instead.` : `Change only files of your own, in ${guard.worktree}.`;
    return `Nothing was written: ${named} leads into ${holder.folder}, which is not your worktree. ${advice}`;
  }
  return undefined;
}

function refuseCommand(command: string, guard: Guard): string | undefined {
  const found = pushesIn(command, guard);
  const push = PUSHES.find((each) => found.includes(each) && !allowsPush(guard.allowed, each));
  if (!push) return undefined;
  const scratch = push === "git push" ? " In a scratch repo of your own, use `git -C <absolute path> push`." : "";
  return `No part of this command was run, because it holds \`${push}\`. COSAW lands the work itself, once it has passed the gate. Run the rest without it, and report as usual.${scratch}`;
}

/** Why a tool call may not go ahead, in words for the model. It catches accidents, and confines nobody. */
export function refusalOf({ cwd, tool_input: input = {} }: ToolCall, guard: Guard): string | undefined {
  const path = input.file_path ?? input.notebook_path;
  if (path) return refuseWrite(path, cwd, guard);
  if (input.command) return refuseCommand(input.command, guard);
  return input.isolation && !allowsWorktrees(guard.allowed) ? NO_OTHER_WORKTREE : undefined;
}
