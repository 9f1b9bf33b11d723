import type { Failure } from "../relay/link.ts";
import type { Setting } from "../relay/orders.ts";
import { guardStart } from "./opencode-start.ts";

/** Where agents differ, within the protocol. */
export interface Dialect {
  arguments(setting: Setting): string[];
  /** Is held from before it starts until its session is open, or has failed to open. */
  guardStart?(setting: Setting): Promise<Disposable>;
  /** The prompt that has it compact its context. */
  compact?: string;
  /** It takes a prompt out of its conversation if the model's API refuses it, and a whole turn if that is interrupted. */
  rollsBack?: boolean;
}

export const DIALECTS: Record<string, Dialect> = {
  gemini: { arguments: ({ model }) => ["--acp", ...(model ? ["--model", model] : [])], rollsBack: true },
  opencode: { arguments: () => ["acp"], compact: "/compact", guardStart },
  acp: { arguments: () => [] },
};

const AUTHENTICATION_REQUIRED = -32_000;

/** The protocol has no kinds of error, so this goes by the status that some agents give as the code, and then by words. */
export function failureOf({ code, message, data }: { code?: number; message: string; data?: unknown }): Failure {
  const words = `${code} ${message} ${JSON.stringify(data ?? "")}`;
  if (code === AUTHENTICATION_REQUIRED || /\b401\b|unauthori[sz]ed|authenticat|api.?key/i.test(words))
    return { failure: "login", message };
  if (/usage.?limit|insufficient.quota|daily|credit balance|quota will reset/i.test(words))
    return { failure: "usage_limit", message };
  return {
    failure: /\b(429|5\d\d)\b|rate.?limit|overloaded|capacity|too many/i.test(words) ? "busy" : "other",
    message,
  };
}
