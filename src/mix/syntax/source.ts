export interface Position {
  /** From 1. */
  line: number;
  /** From 1, in code points. */
  column: number;
}

/** A script's text. Tokens, nodes and errors hold offsets into it, which become lines only when shown. */
export class Source {
  readonly text: string;
  private lineStarts: number[] | undefined;

  constructor(text: string) {
    // A file means the same with any line ending, inside its strings and heredocs too.
    this.text = text.replace(/^\uFEFF/, "").replaceAll(/\r\n?/g, "\n");
  }

  positionOf(offset: number): Position {
    this.lineStarts ??= [0, ...this.text.matchAll(/\n/g).map((match) => match.index + 1)];
    const index = this.lineStarts.findLastIndex((start) => start <= offset);
    const before = this.text.slice(this.lineStarts[index], offset);
    return { line: index + 1, column: [...before].length + 1 };
  }

  lineText(line: number): string {
    return this.text.split("\n", line)[line - 1] ?? "";
  }

  error(stage: Stage, offset: number, reason: string): MixSyntaxError {
    return new MixSyntaxError(stage, this.positionOf(offset), reason);
  }
}

type Stage = "Lexer" | "Parse";

export class MixSyntaxError extends Error {
  override readonly name = "MixSyntaxError";
  /** Whether the text may be good Mix, of a kind that this engine lacks. */
  leftOut = false;

  constructor(
    readonly stage: Stage,
    readonly position: Position,
    readonly reason: string,
  ) {
    super(`${stage} error at line ${position.line}:${position.column}: ${reason}`);
  }
}
