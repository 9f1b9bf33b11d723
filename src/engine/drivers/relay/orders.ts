import { join } from "node:path";
import type { AgentConfig, AgentKind } from "../../model/config.ts";

/** The files by which the engine instructs a relay. They are in the session's folder, which a sandbox can read. */

/** What it is started with. */
export interface Setting extends Pick<AgentConfig, "model" | "permission_mode" | "allowed_tools"> {
  kind: AgentKind;
  /** The agent's program, and the user's further arguments for it. */
  program: string[];
  args: string[];
  worktree: string;
  root: string;
  isTrusted: boolean;
  /** The command that serves the cosaw tools. */
  server: string[];
  resume?: string;
}

export type Order = { id: string } & (
  | { is: "prompt"; what: "brief" | "message"; text: string }
  | { is: "compact" }
  | { is: "quit" }
);

export const SETTING_FILE = "relay.json";
export const ORDER_FILE = "order.json";

export function orderPath(folder: string): string {
  return join(folder, ORDER_FILE);
}
