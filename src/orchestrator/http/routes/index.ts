import { Type } from "typebox";
import { identifier } from "../../../engine/contract/fields.ts";
import { VERSION } from "../../../host/version.ts";
import { closed } from "../../../operation/closed.ts";
import { eventStream } from "../../events/stream.ts";
import { FleetWorker } from "../../shapes.ts";
import { openApiDocument } from "../openapi.ts";
import { type Route, route } from "../route.ts";
import { BRIEF_ROUTES } from "./briefs.ts";
import { TASK_ROUTES } from "./tasks.ts";
import { WORKFLOW_ROUTES } from "./workflows.ts";

export const ROUTES: readonly Route[] = [
  ...WORKFLOW_ROUTES,
  ...TASK_ROUTES,
  ...BRIEF_ROUTES,
  route({
    name: "worker_list",
    method: "GET",
    path: "/api/workers",
    description: "List the fleet's live workers, each with its workflows. Without a fleet there are none.",
    input: closed({}),
    output: Type.Array(FleetWorker),
    run: (_input, { backends }) => backends.fleet?.workers() ?? [],
  }),
  route({
    name: "events",
    method: "GET",
    path: "/api/events",
    mediaType: "text/event-stream",
    description:
      "Follow workflows, tasks and metrics as Server-Sent Events. Each event's data is its whole subject, as JSON.",
    input: closed({
      workflow_id: Type.Optional(identifier("Only this workflow's events, beginning with its present state.")),
      types: Type.Optional(
        Type.Array(Type.Enum(["workflow", "task", "metrics"]), { description: "Only these kinds of event." }),
      ),
      last_event_id: Type.Optional(
        Type.Integer({
          description: "Resume after this event.",
          minimum: 0,
          expected: "an earlier event's id",
        }),
      ),
    }),
    output: Type.Unsafe<Response>({ type: "string" }),
    run: (subscription, { feed, mirror }) => eventStream(feed, mirror, subscription),
  }),
  route({
    name: "openapi",
    method: "GET",
    path: "/api/openapi.json",
    description: "Describe this API, in OpenAPI 3.1.",
    input: closed({}),
    output: Type.Object({}),
    run: () => openApiDocument(ROUTES),
  }),
  route({
    name: "health",
    method: "GET",
    path: "/health",
    openTo: "anyone",
    description: "Show that the orchestrator is up. It needs no token.",
    input: Type.Object({}),
    output: Type.Object({ status: Type.Literal("ok"), version: Type.String() }),
    run: () => ({ status: "ok" as const, version: VERSION }),
  }),
];
