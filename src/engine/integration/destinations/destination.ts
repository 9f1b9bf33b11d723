import type { NeedKind } from "../../contract/statuses.ts";
import type { Gated, WorkflowRecord } from "../../model/workflow.ts";

export type Arrival =
  | { is: "landed" }
  /** The target is no longer the commit that the work was gated on. Nothing was changed. */
  | { is: "target_moved" }
  /** The work has gone as far as it can, and the rest is for a person. */
  | { is: "waiting"; need: NeedKind; cause: string };

/** Where a workflow's gated work goes. Landing does the rest, in the same way for each of them. */
export interface Destination {
  /** Where the target is now. */
  tip(): Promise<string>;
  /** `finalRecord` is the workflow's record as it will be if this succeeds. Nothing is ever forced. */
  deliver(gated: Gated, finalRecord: WorkflowRecord): Promise<Arrival>;
  /** Whether the target holds a commit. A delivery can be cut off just after it has succeeded. */
  holds(commit: string): Promise<boolean>;
}
