import type { CosmixContext } from "../context.ts";
import type { KnowledgeSession } from "./session.ts";

/** Listing the tools or the commands loads none of the store's code. */
export async function openSession(context: CosmixContext): Promise<KnowledgeSession> {
  return (await import("./session.ts")).serverSession(context);
}

export async function openCommandSession(context: CosmixContext): Promise<KnowledgeSession> {
  return (await import("./session.ts")).commandSession(context);
}

export function retrieval(): Promise<typeof import("./retrieval.ts")> {
  return import("./retrieval.ts");
}
