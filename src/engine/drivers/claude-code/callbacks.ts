import { readFileSync, writeSync } from "node:fs";
import { run } from "../../../host/program.ts";
import type { HookReply } from "../../model/agent-events.ts";
import type { Callback, Outbox } from "../callbacks.ts";
import { closing, deliveryIn } from "./envelope.ts";
import { type Guard, NO_OTHER_WORKTREE, refusalOf, type ToolCall } from "./guard.ts";
import {
  formatHookReply,
  type HookPayload,
  isInteractive,
  LONGEST_HOOK_CONTEXT,
  parseHook,
  parseStatusline,
  type StatuslinePayload,
  WAKE_STATUS,
} from "./hooks.ts";
import { formatUsage } from "./screen.ts";
import { transcripts } from "./transcript.ts";
import { usersStatusline } from "./user-wiring.ts";

/** What Claude Code runs, many times a minute. Each gets its payload on standard input. */

function readPayload<Payload>(): Payload {
  return JSON.parse(readFileSync(0, "utf8")) as Payload;
}

/** Every prompt passes here, so a second copy of a delivery, or a mangled one, is turned away whatever a resend did. */
function screenPrompt(outbox: Outbox, payload: HookPayload): string | undefined {
  const { prompt = "", session_id: conversation, transcript_path: transcript } = payload;
  const delivery = deliveryIn(prompt);
  if (!delivery) return undefined;
  const place = { conversation, transcript, offset: transcripts.end(transcript) };
  return outbox.acceptPrompt({ ...delivery, ...place, mark: closing(delivery.id) });
}

export function answerHook(outbox: Outbox, payload: HookPayload): HookReply {
  const event = parseHook(payload);
  const reject = event.type === "prompt" ? screenPrompt(outbox, payload) : undefined;
  if (reject) return { reject };
  outbox.write(event);
  if (event.type !== "tool" || event.bySubagent) return {};
  return { context: outbox.takeForContext(event.conversation, LONGEST_HOOK_CONTEXT) };
}

const hook: Callback = async ([folder = ""], { outboxIn }) => {
  const payload = readPayload<HookPayload>();
  const outbox = outboxIn(folder);
  const reply = outbox && formatHookReply(payload, answerHook(outbox, payload));
  if (reply) await Bun.write(Bun.stdout, reply);
  return 0;
};

const statusline: Callback = ([folder = ""], { outboxIn }) => {
  const reading = parseStatusline(readPayload<StatuslinePayload>());
  const outbox = outboxIn(folder);
  if (!outbox) return 0;
  outbox.write({ type: "reading", ...reading });
  writeSync(1, `${outbox.session} · ${formatUsage(reading)}\n`);
  return 0;
};

/** Runs before each of an agent's writes and commands. */
const guard: Callback = ([bounds = ""]) => {
  const payload = readPayload<ToolCall & { hook_event_name: string }>();
  if (payload.hook_event_name === "WorktreeCreate") {
    writeSync(2, NO_OTHER_WORKTREE);
    return 2;
  }
  const reason = refusalOf(payload, JSON.parse(bounds) as Guard);
  const denial = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason };
  if (reason) writeSync(1, JSON.stringify({ hookSpecificOutput: denial }));
  return 0;
};

const userHook: Callback = async ([root = "", gitDir = ""], { userSessionIn }) => {
  const payload = readPayload<HookPayload>();
  const reply = (await userSessionIn(root, gitDir))?.takeEvent(payload.session_id, parseHook(payload));
  if (reply) await Bun.write(Bun.stdout, formatHookReply(payload, reply));
  return 0;
};

/** Runs in the background once a turn has ended. The turn that it starts gets the messages from `userHook`. */
const userListener: Callback = async ([root = "", gitDir = ""], { userSessionIn }) => {
  const payload = readPayload<HookPayload>();
  const session = isInteractive(process.env) ? await userSessionIn(root, gitDir) : undefined;
  if (!(await session?.awaitNews(payload.session_id))) return 0;
  await Bun.write(Bun.stderr, "This is no error: COSAW has news from your task agents, which comes with this prompt.");
  return WAKE_STATUS;
};

const userStatusline: Callback = async ([root = "", gitDir = ""], { userSessionIn }) => {
  const input = readFileSync(0, "utf8");
  const reading = parseStatusline(JSON.parse(input) as StatuslinePayload);
  const session = await userSessionIn(root, gitDir);
  if (!session) return 0;
  session.takeReading(reading);
  // It is a shell line in their own settings, and this is how Claude Code would have run it.
  const theirs = usersStatusline(session.repo);
  const line = theirs ? (await run(["sh", "-c", theirs], { input })).stdout : `${formatUsage(reading)}\n`;
  await Bun.write(Bun.stdout, line);
  return 0;
};

/** Settings files that earlier releases wrote use these names, so they never change. */
export const CALLBACKS: ReadonlyMap<string, Callback> = new Map([
  ["hook", hook],
  ["statusline", statusline],
  ["guard", guard],
  ["own-hook", userHook],
  ["own-listen", userListener],
  ["own-statusline", userStatusline],
]);
