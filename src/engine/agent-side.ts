/** The entry point for what an agent starts: its hooks and its MCP server. It is separate so that they start quickly. */

export { runCallback } from "./commands/callbacks.ts";
export { SENTINEL } from "./model/fold.ts";
export { type AgentReport, LONGEST, REPORTS, type ReportKind } from "./model/reports.ts";
export type { Role } from "./model/task.ts";
export { SessionOutbox } from "./session/outbox.ts";
export { CONFINED } from "./session/sandbox/inside-paths.ts";
export { relayTools } from "./session/sandbox/relay.ts";
export { serverLockOf } from "./store/outbox.ts";
export { readSessionEntry, sessionFolder } from "./store/sessions.ts";
