import type { ScriptFile } from "./script-file.ts";
import type { Value } from "./values/value.ts";

/** A function that was running, and the offset that it had reached. */
export interface StackFrame {
  name: string;
  file: ScriptFile;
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
    /**
     * `hint` is advice for a person, shown only if nothing catches the error. A `fatal` one is about what this
     * engine lacks: no `catch` gets it, since that would take it for an answer.
     */
    readonly extra: { details?: Value; hint?: string; fatal?: boolean } = {},
  ) {}
}

/** `exit()` on its way out: it runs every `finally`, and no `catch`. */
export class Exit {
  constructor(readonly code: number) {}
}

/** Ends a script at once, past every `finally`. */
export class Abort {
  constructor(readonly code: number) {}
}
