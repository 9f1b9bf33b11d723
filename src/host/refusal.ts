import { NO_ACTS, type Step, withAdvice } from "./advice.ts";

export const REFUSAL_CODES = ["invalid", "not_found", "conflict", "unavailable"] as const;
export type RefusalCode = (typeof REFUSAL_CODES)[number];

/**
 * A failure that the caller can act on. `problem` says what happened and what is untouched, and `advice` what to do
 * next, which each surface words for its own reader. `message` holds only what is true for every reader.
 */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly code: RefusalCode,
    readonly problem: string,
    readonly advice: readonly Step[] = [],
  ) {
    super(withAdvice(problem, advice, NO_ACTS));
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The errno name of a failed system call, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
