import type { Engine } from "../engine/index.ts";
import { ownCommand } from "../host/program.ts";

/** The engine as cosaw-mcp runs it: in this process's environment, with the knowledge store loaded on first use. */
export function createEngine(env = process.env): Engine {
  return {
    env,
    warn: (message) => console.error(message),
    openKnowledge: async (workflowEnv) => {
      const { openKnowledgeLoop } = await import("../knowledge/loop.ts");
      return openKnowledgeLoop(workflowEnv, [...ownCommand(), "indexer"]);
    },
  };
}
