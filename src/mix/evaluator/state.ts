import { MixError, type StackFrame } from "../error.ts";
import type { ScriptHost } from "../host.ts";
import type { Source } from "../syntax/source.ts";
import type { MixFunction, Value } from "../values/value.ts";

export type Variables = Map<string, Value>;

const MAX_CALL_DEPTH = 128;
const TOP_LEVEL = "<script>";

/** `break`, `continue` or `return` on its way to what it ends. */
export class Jump {
  constructor(
    readonly keyword: "break" | "continue" | "return",
    readonly at: number,
    readonly label?: string,
    readonly value: Value = null,
  ) {}
}

/** How a statement ended: with its value, or with a jump. */
export type Outcome = Value | Jump;

/** Everything that changes while one script runs. */
export class State {
  readonly globals: Variables = new Map();
  readonly functions = new Map<string, MixFunction>();
  /** The running call's variables; at top level, the globals. */
  locals = this.globals;
  /** The offset of what is being done, set just before each step that can fail. */
  at = 0;
  private running = TOP_LEVEL;
  private readonly callers: StackFrame[] = [];

  constructor(
    readonly source: Source,
    readonly host: ScriptHost,
  ) {}

  get inFunction(): boolean {
    return this.locals !== this.globals;
  }

  lookUp(name: string): Value | undefined {
    const local = this.locals.get(name);
    return local === undefined ? this.globals.get(name) : local;
  }

  read(name: string): Value {
    const value = this.lookUp(name);
    if (value !== undefined) return value;
    // Script arguments that were not given.
    if (/^\d+$/.test(name)) return null;
    throw new MixError(`undefined variable '$${name}'`, "NAME_UNDEFINED");
  }

  /** Changes whichever binding is visible, even a global, and otherwise makes one in this frame. */
  update(name: string, value: Value): void {
    const owner = this.locals.has(name) || !this.globals.has(name) ? this.locals : this.globals;
    owner.set(name, value);
  }

  /** Runs the body of a function in a frame of its own. */
  enter(name: string, variables: Variables, body: () => Value): Value {
    if (this.callers.length >= MAX_CALL_DEPTH) {
      throw new MixError(`recursion depth exceeded (limit ${MAX_CALL_DEPTH}) in '${name}'`);
    }
    const { locals, running, at } = this;
    this.callers.push({ name: running, at });
    this.running = name;
    this.locals = variables;
    try {
      return body();
    } catch (error) {
      throw this.locate(error);
    } finally {
      this.callers.pop();
      this.running = running;
      this.locals = locals;
      this.at = at;
    }
  }

  /** Gives a fresh error its place. Running out of stack or memory is the script's error too. */
  locate(thrown: unknown): unknown {
    const error =
      thrown instanceof RangeError ? new MixError(`too large or too deeply nested: ${thrown.message}`) : thrown;
    if (error instanceof MixError) error.frames ??= [...this.callers, { name: this.running, at: this.at }];
    return error;
  }

  /** The value that ends a function or the script, neither of which a `break` or `continue` may leave. */
  returned(outcome: Outcome): Value {
    if (!(outcome instanceof Jump)) return null;
    const { keyword, label, at, value } = outcome;
    if (keyword === "return") return value;
    this.at = at;
    throw new MixError(label ? `${keyword} outside a loop labelled '${label}'` : `${keyword} outside a loop`);
  }
}
