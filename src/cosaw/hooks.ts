import { readFileSync, writeSync } from "node:fs";
import {
  formatHookReply,
  type HookPayload,
  parseHook,
  parseStatusline,
  type StatuslinePayload,
} from "../engine/drivers/claude-code/hooks.ts";
import { openSelf, takeEvent, takeReading } from "../engine/session/intake.ts";
import { formatUsage } from "../engine/store/readings.ts";
import { reviveSupervisors } from "../engine/supervisor/presence.ts";

/** What an agent's Claude Code runs, many times a minute. It loads no schema and starts nothing, unless the supervisor is gone. */

export async function runHook(folder: string): Promise<void> {
  const payload = JSON.parse(readFileSync(0, "utf8")) as HookPayload;
  const self = openSelf(folder);
  if (!self?.store.exists()) return;
  const reply = formatHookReply(payload, takeEvent(self, parseHook(payload)));
  if (reply) await Bun.write(Bun.stdout, reply);
  // A session that ends with its tmux server must not start another as it goes.
  if (payload.hook_event_name !== "SessionEnd") await reviveSupervisors(self.store.repo);
}

export function runStatusline(folder: string): void {
  const reading = parseStatusline(JSON.parse(readFileSync(0, "utf8")) as StatuslinePayload);
  const self = openSelf(folder);
  if (!self?.store.exists()) return;
  takeReading(self, reading);
  writeSync(1, `${self.session} · ${formatUsage(reading)}\n`);
}
