import type { Value } from "./values/value.ts";

/** A function that was running, and the offset that it had reached. */
export interface StackFrame {
  name: string;
  at: number;
}

/**
 * An error that a script can catch. It is no `Error`, since scripts raise in loops and have no use
 * for a JavaScript stack trace.
 */
export class MixError {
  /** Outermost first. Filled in before the error leaves its function or reaches a `catch`. */
  frames: StackFrame[] | undefined;
  /** The error that this one replaced, by being raised in `finally`. */
  cause: MixError | undefined;

  constructor(
    readonly message: string,
    readonly code = "RUNTIME_ERROR",
    /** `hint` is advice for a person, shown only if nothing catches the error. */
    readonly extra: { details?: Value; hint?: string } = {},
  ) {}
}

/** `exit()` on its way out: it runs every `finally`, and no `catch`. */
export class Exit {
  constructor(readonly code: number) {}
}
