import type { MixFunction, Value } from "../values/value.ts";

export type Variables = Map<string, Value>;

/** The top level of the script, or of one module. */
export class Scope {
  readonly globals: Variables;
  readonly functions = new Map<string, MixFunction>();
  /** The real paths that `include` has run here. */
  readonly included = new Set<string>();
  /** For a module that has finished loading: the script's scope, where its functions find any name that it lacks. */
  outer: Scope | undefined;

  /** `words` are `$0`, `$1` and so on. */
  constructor(words: readonly string[]) {
    this.globals = new Map(words.map((word, index) => [String(index), word]));
  }

  variable(name: string): Value | undefined {
    const own = this.globals.get(name);
    return own === undefined ? this.outer?.variable(name) : own;
  }

  function(name: string): MixFunction | undefined {
    return this.functions.get(name) ?? this.outer?.function(name);
  }

  /** Where a change to a global lasts, if anywhere. A loaded module's own never change. */
  ownerOf(name: string): Variables | undefined {
    if (!this.globals.has(name)) return this.outer?.ownerOf(name);
    return this.outer ? undefined : this.globals;
  }
}
