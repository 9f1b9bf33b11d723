import { MixError, type StackFrame } from "../error.ts";
import type { ScriptHost } from "../host.ts";
import type { ScriptFile } from "../script-file.ts";
import { MixFunction, type Value } from "../values/value.ts";
import { Scope, type Variables } from "./scope.ts";

/** Where some code was written, which decides the names that it sees. */
export interface Home {
  file: ScriptFile;
  scope: Scope;
}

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
  /** The script's own scope. */
  readonly main: Scope;
  /** The exports of each module, by its real path. */
  readonly modules = new Map<string, Value>();
  readonly modulesLoading: string[] = [];
  readonly aliases = new Map<string, string>();
  /** That of the code which is running. */
  scope: Scope;
  /** The running call's variables; at top level, the globals. */
  locals: Variables;
  /** The offset of what is being done, set just before each step that can fail. */
  at = 0;
  private running = TOP_LEVEL;
  private readonly callers: StackFrame[] = [];

  constructor(
    public file: ScriptFile,
    readonly host: ScriptHost,
  ) {
    this.main = new Scope([host.name, ...host.args]);
    this.scope = this.main;
    this.locals = this.main.globals;
  }

  get inFunction(): boolean {
    return this.locals !== this.scope.globals;
  }

  lookUp(name: string): Value | undefined {
    const local = this.locals.get(name);
    return local === undefined ? this.scope.variable(name) : local;
  }

  /** The script's own function for `name(…)`: in a local variable, else named so, else in a global. */
  findFunction(name: string): MixFunction | undefined {
    const local = this.inFunction ? this.locals.get(name) : undefined;
    if (local instanceof MixFunction) return local;
    const found = this.scope.function(name) ?? this.scope.variable(name);
    return found instanceof MixFunction ? found : undefined;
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
    const owner = this.locals.has(name) ? undefined : this.scope.ownerOf(name);
    (owner ?? this.locals).set(name, value);
  }

  /** Runs the body of a function or a file in a frame of its own. */
  enter(name: string, home: Home, variables: Variables, body: () => Value): Value {
    if (this.callers.length >= MAX_CALL_DEPTH) {
      throw new MixError(`recursion depth exceeded (limit ${MAX_CALL_DEPTH}) in '${name}'`);
    }
    const { file, scope, locals, running, at } = this;
    this.callers.push({ name: running, file, at });
    this.file = home.file;
    this.scope = home.scope;
    this.running = name;
    this.locals = variables;
    try {
      return body();
    } catch (error) {
      throw this.locate(error);
    } finally {
      this.callers.pop();
      this.file = file;
      this.scope = scope;
      this.running = running;
      this.locals = locals;
      this.at = at;
    }
  }

  /** Gives a fresh error its place. Running out of stack or memory is the script's error too. */
  locate(thrown: unknown): unknown {
    const error =
      thrown instanceof RangeError ? new MixError(`too large or too deeply nested: ${thrown.message}`) : thrown;
    if (error instanceof MixError)
      error.frames ??= [...this.callers, { name: this.running, file: this.file, at: this.at }];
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
