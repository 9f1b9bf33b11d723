import { Refusal } from "../../host/refusal.ts";
import { didYouMean } from "../../operation/suggest.ts";
import { quote } from "../../operation/validate.ts";

/** A service of the built-in node. */
export interface LocalService {
  /** Resolves with the body of the answer. What it throws goes back as rc 10. */
  answer(verb: string, body: string): Promise<string>;
  close?(): Promise<void>;
}

export const HELP_VERBS = ["HELP", "INFO"];

export function unknownVerb(service: string, verb: string, known: readonly string[]): Refusal {
  const hint = didYouMean(verb, known) || ` Its verbs: ${known.join(", ")}.`;
  return new Refusal("not_found", `${service} has no verb ${quote(verb)}.${hint}`);
}

/** A service whose verbs all answer in JSON, and which lists them in answer to HELP. */
export function jsonService(name: string, handlers: Record<string, (body: string) => unknown>): LocalService {
  const verbs = Object.keys(handlers);
  return {
    async answer(verb, body) {
      if (HELP_VERBS.includes(verb)) return JSON.stringify({ service: name, verbs });
      if (!verbs.includes(verb)) throw unknownVerb(name, verb, verbs);
      return JSON.stringify(await handlers[verb]?.(body));
    },
  };
}
