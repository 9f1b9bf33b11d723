import { type Static, type TObject, type TSchema, Type } from "typebox";
import type { CommandLine, Operation } from "../../../operation/operation.ts";
import { onByDefault } from "../../../operation/switch.ts";
import { IdempotencyKey, identifier, RepoPath, SessionName, WorkflowId } from "../fields.ts";

/** An operation without its handler: what cosaw-mcp serves, and what the orchestrator calls. */
export type Command<Input extends TObject = TObject, Output extends TSchema = TSchema> = Omit<
  Operation<never, Input, Output>,
  "name" | "run"
>;

export function command<Input extends TObject, Output extends TSchema>(
  definition: Command<Input, Output> & { cli?: CommandLine<keyof Static<Input> & string> },
): Command<Input, Output> {
  return definition;
}

export const TOOL_PREFIX = "cosaw_";

/** The name under which the orchestrator connects. Its calls are made for a person, not for a main session. */
export const ORCHESTRATOR_CLIENT = "phase-orchestrator";

export const inRepo = { repo: Type.Optional(RepoPath) };
/** Optional because a main session that COSAW started means its own workflow. */
export const ofWorkflow = { workflow_id: Type.Optional(WorkflowId), ...inRepo };
export const ofSession = { session: SessionName, ...inRepo };

export const Trust = Type.Optional(
  Type.Boolean({ description: "Mark the repo as trusted in Claude Code. Ask the user first." }),
);
export const Caveman = onByDefault({
  on: "the agent replies tersely, which saves output tokens.",
  off: "the agent replies in ordinary prose.",
});

export const withTimeout = {
  timeout: Type.Optional(Type.Number({ minimum: 0, description: "Seconds after which to return as things stand." })),
};

export function lastFew(what: string, count: number) {
  return {
    limit: Type.Optional(Type.Integer({ minimum: 1, description: `The last so many ${what}. Default ${count}.` })),
  };
}

export const EXAMPLE_ID = "add-rate-limiting-3f9c2a";
export const EXAMPLE_SESSION = "phase-1-limiter";

/** In place of a need's id. */
export const NO_NEED = "none";

export const forNeed = {
  need_id: Type.Optional(
    identifier(
      "The id of the need that this answers. It is refused if that need has passed. Give none to have it refused if anything waits.",
    ),
  ),
};
export const once = { idempotency_key: Type.Optional(IdempotencyKey) };
