import { expect, test } from "bun:test";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { takeMessagesForUser } from "../../src/engine/commands/user-session/inbox.ts";
import { createWorkbench } from "../support/workbench.ts";

test("a report that went with a blocked prompt comes again, even if the transcript shows the block late", async () => {
  const { home, store, runtime } = await createWorkbench();
  const transcript = join(home, "transcript.jsonl");
  writeFileSync(transcript, "");
  runtime.bus.send({ from: "phase-1-p", to: "main", kind: "status", text: "A report" });
  const signals = {};
  const take = (type) => takeMessagesForUser([store], signals, { type, transcript });

  expect(take("prompt")).toContain("A report");
  expect(take("prompt")).toBeUndefined();
  appendFileSync(transcript, `${JSON.stringify({ type: "system", preventContinuation: true, content: "Blocked." })}\n`);
  expect(take("tool")).toContain("A report");
  expect(take("tool")).toBeUndefined();
});
