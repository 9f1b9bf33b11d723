import type { Pane } from "../../host/tmux.ts";
import type { Signals } from "./signals.ts";
/** What can be seen of one open session at one moment. */
export interface Observation {
  pane?: Pane;
  signals: Signals;
  /** It has messages that it should be woken for. */
  unread: boolean;
  toolsLost?: boolean;
}

export type Observations = ReadonlyMap<string, Observation>;
