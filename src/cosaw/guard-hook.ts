import { readFileSync, writeSync } from "node:fs";
import { type Guard, NO_OTHER_WORKTREE, refusalOf, type ToolCall } from "../engine/drivers/guard/guard.ts";

/** Runs before each of an agent's writes and commands, so it opens no store and starts no program. Returns its status. */
export function runGuard(guard: string): number {
  const payload = JSON.parse(readFileSync(0, "utf8")) as ToolCall & { hook_event_name: string };
  if (payload.hook_event_name === "WorktreeCreate") {
    writeSync(2, NO_OTHER_WORKTREE);
    return 2;
  }
  const reason = refusalOf(payload, JSON.parse(guard) as Guard);
  const denial = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason };
  if (reason) writeSync(1, JSON.stringify({ hookSpecificOutput: denial }));
  return 0;
}
