import { serveMcp } from "../operation/mcp.ts";
import { withDeadline } from "./calls/deadline.ts";
import { withFittedReplies } from "./calls/fitting.ts";
import type { CosmixContext } from "./context.ts";
import { cosmixTools } from "./operations.ts";

const INSTRUCTIONS = [
  "Before a non-trivial task, call context_search. Afterwards, store what you learned with skills_store,",
  "call skills_refine on any skill that you used, and score the chunks that you used with the feedback tools.",
  "To drive the terminal, call term_list, then term_type with a pane id, then term_snapshot to read the screen.",
].join(" ");

/** The name of a tool that does not exist is the caller's own text, which is neither logged nor counted. */
const UNKNOWN_TOOL = "(unknown)";

/** Clients written for cosmix's own server send null for an optional argument that they leave out. */
function withoutNulls(input: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}

/** Serves the tools on stdio until the client leaves, or the process is asked to end. */
export async function serveCosmix(context: CosmixContext): Promise<void> {
  const known = new Set(cosmixTools.map(({ name }) => name));
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(signal, () => process.stdin.destroy());
  await serveMcp({
    name: "cosmix-mcp",
    instructions: INSTRUCTIONS,
    errorPrefix: "ERROR: ",
    operations: cosmixTools.map((operation) => withFittedReplies(withDeadline(operation, context.env), context.env)),
    context,
    normalise: withoutNulls,
    aroundCall: (tool, input, proceed) => context.calls.observe(known.has(tool) ? tool : UNKNOWN_TOOL, input, proceed),
  });
}
