import type { Callback } from "./callbacks.ts";
import { CALLBACKS as OF_CLAUDE_CODE } from "./claude-code/callbacks.ts";

/** The subcommands of cosaw-mcp that run on an agent's side. Hooks run many times a minute, so the rest loads on use. */

const relay: Callback = async ([folder = ""], { outboxIn, callForReader }) => {
  const outbox = outboxIn(folder);
  if (!outbox) return 1;
  const { runRelay } = await import("./relay/relay.ts");
  return runRelay({ folder, outbox, callForReader }, async ({ kind }) =>
    kind === "codex" ? (await import("./codex/link.ts")).openCodex : (await import("./acp/link.ts")).openAcp,
  );
};

export const CALLBACKS: ReadonlyMap<string, Callback> = new Map([...OF_CLAUDE_CODE, ["relay", relay]]);
