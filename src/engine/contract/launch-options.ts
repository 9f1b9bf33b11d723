import { type Static, Type } from "typebox";
import { closed } from "../../operation/closed.ts";
import { onByDefault } from "../../operation/switch.ts";
import { agentName, Budget, identifier, modelName, revision } from "./fields.ts";

/**
 * How a workflow is to run. An option that is added here becomes a flag, a tool parameter, a REST field and a field of
 * the dashboard's form, travels to a fleet worker, and is kept in the record's `options`. Each must be optional.
 */
export const LaunchOptions = closed({
  target: Type.Optional(revision("The branch to land on. Defaults to the one that is checked out.")),
  land: onByDefault({
    on: "land the work once every phase has merged.",
    off: "stop at ready, with the gated branch, for review.",
  }),
  agent: Type.Optional(agentName("The agent for whatever names no other: a kind, or one of the config's agents.")),
  model: Type.Optional(modelName("That agent's model.")),
  budget: Type.Optional(Budget),
  queue: Type.Optional(
    Type.Boolean({ description: "Put it in the backlog: it begins once those before it on its target have ended." }),
  ),
  after: Type.Optional(identifier("Begin only once this workflow has landed.")),
  sandbox: Type.Optional(Type.Boolean({ description: "Confine its agents and gates, even if the config does not." })),
});
export type LaunchOptions = Static<typeof LaunchOptions>;

/** The launch options among a request's other fields. */
export function launchOptionsIn(request: LaunchOptions): LaunchOptions {
  const given = Object.entries(request).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.filter(([name]) => Object.hasOwn(LaunchOptions.properties, name)));
}
