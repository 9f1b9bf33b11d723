import type { MixSyntaxError, Source } from "./source.ts";
import type { Span } from "./token.ts";

/** A reading position in one stretch of a source: all of it, a heredoc's body or a fallback. */
export class Scanner {
  at: number;
  private readonly text: string;

  constructor(
    readonly source: Source,
    span: Span = { at: 0, end: source.text.length },
  ) {
    this.at = span.at;
    this.text = source.text.slice(0, span.end);
  }

  get done(): boolean {
    return this.at >= this.text.length;
  }

  /** Takes what a sticky pattern matches here. */
  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    if (found) this.at += found.length;
    return found;
  }

  sees(text: string): boolean {
    return this.text.startsWith(text, this.at);
  }

  take(text: string): boolean {
    const seen = this.sees(text);
    if (seen) this.at += text.length;
    return seen;
  }

  /** Takes one code point, or nothing at the end. */
  next(): string {
    return this.match(/./suy) ?? "";
  }

  error(at: number, reason: string): MixSyntaxError {
    return this.source.error("Lexer", at, reason);
  }
}
