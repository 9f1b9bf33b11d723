import type { Signals } from "./signals.ts";
/** The terminal that an agent runs in. */
export interface AgentPane {
  id: string;
  session: string;
  owner: string;
  pid: number;
  dead: boolean;
  exitStatus?: number;
  /** A person is watching it. */
  attached: boolean;
}

/** What can be seen of one open session at one moment. */
export interface Observation {
  pane?: AgentPane;
  signals: Signals;
  /** It has messages that it should be woken for. */
  unread: boolean;
  toolsLost?: boolean;
}

export type Observations = ReadonlyMap<string, Observation>;
