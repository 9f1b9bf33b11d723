import { Cursor } from "../syntax/cursor.ts";
import type { MixSyntaxError } from "../syntax/source.ts";
import type { Token } from "../syntax/token.ts";

const CLOSING_KEYWORDS = ["end", "else", "elif", "when", "otherwise", "catch", "finally"];

/** The cursor of a script, with what the rules of its grammar share. */
export class Parser extends Cursor {
  /** Each `next` or `done` that closed a loop. */
  readonly legacyClosers: Token[] = [];
  /** Among a Bus statement's arguments, a space before `(` or `[` starts the next argument. */
  spacesSeparate = false;

  get atSeparator(): boolean {
    return this.peek().kind === "newline" || this.sees(";");
  }

  /** At a closing keyword, or at the end of the input. */
  get atBlockEnd(): boolean {
    return this.peek().kind === "eof" || this.seesAny(CLOSING_KEYWORDS);
  }

  get atLegacyCloser(): boolean {
    return this.sees("next") || this.sees("done");
  }

  /** Whether nothing more can belong to the current statement. */
  get atStatementEnd(): boolean {
    return this.atSeparator || this.atBlockEnd || this.seesAny(["&&", "||", "|"]);
  }

  /** An error for a part of the full language that this engine lacks. */
  unsupported(reason: string, at?: number): MixSyntaxError {
    const error = this.error(reason, at);
    error.leftOut = true;
    return error;
  }

  skipSeparators(): void {
    while (this.atSeparator) this.next();
  }

  withSpacesSeparating<Result>(separating: boolean, read: () => Result): Result {
    const outer = this.spacesSeparate;
    this.spacesSeparate = separating;
    const result = read();
    this.spacesSeparate = outer;
    return result;
  }

  variable(purpose: string): string {
    if (this.peek().kind !== "variable") throw this.expected(`a $variable ${purpose}`);
    return this.next().text;
  }

  word(what: string): string {
    if (this.peek().kind !== "word") throw this.expected(what);
    return this.next().text;
  }

  /** Takes the `end` of the block that `opener` began, or the older keyword that may stand for it. */
  close(opener: Token, legacy?: string): void {
    if (legacy && this.sees(legacy)) this.legacyClosers.push(this.next());
    else if (!this.take("end")) {
      throw this.expected(`'end' to close the '${opener.text}' of line ${this.source.positionOf(opener.at).line}`);
    }
  }
}
