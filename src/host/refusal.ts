export const REFUSAL_CODES = ["invalid", "not_found", "conflict", "unavailable"] as const;
export type RefusalCode = (typeof REFUSAL_CODES)[number];

/**
 * A failure that the caller can act on. Its message says what happened, what is untouched and what to
 * do next; its code lets each transport pick a status without reading that message.
 */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly code: RefusalCode,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The errno name of a failed system call, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
