import { type Static, Type } from "typebox";
import { Workflow } from "../engine/contract/shapes.ts";

const Time = Type.String({ description: "ISO 8601, UTC" });

/** The engine's workflow, with what only the orchestrator knows of it. */
export const TrackedWorkflow = Type.Object({
  ...Workflow.properties,
  max_iterations: Type.Integer({ description: "Feedback is refused once `iteration` has reached this." }),
});
export type TrackedWorkflow = Static<typeof TrackedWorkflow>;

export const StoredBrief = Type.Object({
  id: Type.String(),
  title: Type.String(),
  brief: Type.String(),
  phase: Type.Optional(Type.String()),
  slug: Type.Optional(Type.String()),
  created_at: Time,
  updated_at: Time,
});
export type StoredBrief = Static<typeof StoredBrief>;

export const FleetWorker = Type.Object({
  id: Type.String({ description: "New each time that the worker starts." }),
  host: Type.String({ description: "As its workflows show it." }),
  version: Type.String(),
  status: Type.Enum(["up", "draining"]),
  slots: Type.Integer({ description: "How many workflows it runs at once." }),
  workflows: Type.Array(Type.String(), { description: "The ids of those that it has now." }),
  started_at: Time,
  seen_at: Time,
});
export type FleetWorker = Static<typeof FleetWorker>;

/** One second in the life of a session's whole process tree. */
export const MetricPoint = Type.Object({
  at: Time,
  cpu_percent: Type.Number({ description: "100 is one core." }),
  memory_bytes: Type.Integer({ description: "Resident memory, summed over the processes." }),
  read_bytes_per_second: Type.Optional(Type.Integer({ description: "Absent without /proc." })),
  write_bytes_per_second: Type.Optional(Type.Integer({ description: "Absent without /proc." })),
  processes: Type.Integer(),
});
export type MetricPoint = Static<typeof MetricPoint>;

export interface TaskMetrics extends MetricPoint {
  session: string;
  workflow_id: string;
}
