import type { Signals } from "./signals.ts";

/** The little that a judgement needs to know of the agent's program. */
export interface AgentTraits {
  name: string;
  /** A sentence that tells a person how to log in. */
  loginRemedy: string;
  /** It can be asked to compact its context. */
  compacts: boolean;
}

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
  agent: AgentTraits;
  pane?: AgentPane;
  signals: Signals;
  /** It has messages that it should be woken for. */
  unread: boolean;
  toolsLost?: boolean;
}

export type Observations = ReadonlyMap<string, Observation>;
