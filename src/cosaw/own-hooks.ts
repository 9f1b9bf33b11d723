import { readFileSync } from "node:fs";
import { takeOwnEvent, takeOwnReading } from "../engine/commands/user-session/hooks.ts";
import { awaitNews } from "../engine/commands/user-session/listen.ts";
import {
  formatHookReply,
  type HookPayload,
  isInteractive,
  parseHook,
  parseStatusline,
  type StatuslinePayload,
  WAKE_STATUS,
} from "../engine/drivers/claude-code/hooks.ts";
import { ownStatusline } from "../engine/drivers/claude-code/own-wiring.ts";
import { formatUsage } from "../engine/store/readings.ts";
import { type Repo, repoAt } from "../engine/store/repo.ts";
import { reviveSupervisors } from "../engine/supervisor/presence.ts";
import { run } from "../host/program.ts";

/** What a person's own Claude Code runs in a repo where `init` has wired it. */

function repoOf(root: string, gitDir: string): Repo | undefined {
  // Agents in worktrees read the main checkout's local settings too, and have hooks of their own.
  return process.env.COSAW_SESSION ? undefined : repoAt({ root, git_dir: gitDir }, process.env);
}

export async function runOwnHook(root: string, gitDir: string): Promise<void> {
  const payload = JSON.parse(readFileSync(0, "utf8")) as HookPayload;
  const repo = repoOf(root, gitDir);
  if (!repo) return;
  await Bun.write(Bun.stdout, formatHookReply(payload, takeOwnEvent(repo, payload.session_id, parseHook(payload))));
  await reviveSupervisors(repo);
}

/** Runs in the background once a turn has ended. The turn that it starts gets the messages from `runOwnHook`. */
export async function runOwnListener(root: string, gitDir: string): Promise<number> {
  const payload = JSON.parse(readFileSync(0, "utf8")) as HookPayload;
  const repo = repoOf(root, gitDir);
  if (!repo || !isInteractive(process.env) || !(await awaitNews(repo, payload.session_id))) return 0;
  await Bun.write(Bun.stderr, "This is no error: COSAW has news from your task agents, which comes with this prompt.");
  return WAKE_STATUS;
}

export async function runOwnStatusline(root: string, gitDir: string): Promise<void> {
  const input = readFileSync(0, "utf8");
  const reading = parseStatusline(JSON.parse(input) as StatuslinePayload);
  const repo = repoOf(root, gitDir);
  if (!repo) return;
  takeOwnReading(repo, reading);
  // It is a shell line in their own settings, and this is how Claude Code would have run it.
  const theirs = ownStatusline(repo);
  await Bun.write(
    Bun.stdout,
    theirs ? (await run(["sh", "-c", theirs], { input })).stdout : `${formatUsage(reading)}\n`,
  );
}
