import { tokenize } from "./lexer.ts";
import type { MixSyntaxError, Source } from "./source.ts";
import { describe, type Span, type Token } from "./token.ts";

const MAX_NESTING = 200;

/** A reading position in a list of tokens, for the script parser and the data reader. */
export class Cursor {
  private readonly tokens: Token[];
  private readonly eof: Token;
  private index = 0;
  private depth = 0;

  constructor(
    readonly source: Source,
    span?: Span,
  ) {
    const end = span?.end ?? source.text.trimEnd().length;
    this.tokens = tokenize(source, span);
    this.eof = { kind: "eof", text: "", at: end, end };
  }

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? this.eof;
  }

  next(): Token {
    return this.tokens[this.index++] ?? this.eof;
  }

  /** Whether that keyword or symbol comes next. A string or variable of the same spelling is neither. */
  sees(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && (token.kind === "keyword" || token.kind === "symbol");
  }

  seesAny(texts: readonly string[]): boolean {
    return texts.some((text) => this.sees(text));
  }

  /** Whether the next token follows the last one without a space. */
  get touching(): boolean {
    return this.peek(-1).end === this.peek().at;
  }

  take(text: string): boolean {
    const seen = this.sees(text);
    if (seen) this.index++;
    return seen;
  }

  expect(text: string, purpose: string): void {
    if (!this.take(text)) throw this.expected(`'${text}' ${purpose}`);
  }

  skipNewlines(): void {
    while (this.peek().kind === "newline") this.index++;
  }

  /** The key of a map entry, and its colon. */
  mapKey(): string {
    const token = this.peek();
    if (this.sees("function")) throw this.error("'fn' and 'function' must be quoted to serve as a key");
    if (!["word", "keyword", "string"].includes(token.kind)) {
      throw this.expected("a key, which is a word or a plain string");
    }
    this.index++;
    this.expect(":", `after the key '${token.text}'`);
    return token.text;
  }

  /** Items up to a closing bracket, with commas between them and perhaps one after the last. */
  separated<Item>(closer: string, readItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.take(closer)) {
      items.push(readItem());
      if (!this.take(",") && !this.sees(closer)) throw this.expected(`',' or '${closer}'`);
    }
    return items;
  }

  /** Every recursive rule passes through here, so that no input can overflow the stack. */
  nested<Result>(read: () => Result): Result {
    if (++this.depth > MAX_NESTING) throw this.error(`nesting too deep: the limit is ${MAX_NESTING} levels`);
    const result = read();
    this.depth--;
    return result;
  }

  error(reason: string, at = this.peek().at): MixSyntaxError {
    return this.source.error("Parse", at, reason);
  }

  expected(what: string): MixSyntaxError {
    return this.error(`expected ${what}, found ${describe(this.peek())}`);
  }
}
