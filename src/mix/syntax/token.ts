export const KEYWORDS: ReadonlySet<string> = new Set(
  `if then elif else end for each in to step next while done loop break continue label function fn return
   select when otherwise and or not eq ne true false nil parse with send emit address on try catch finally
   die export alias print eprint source include sh`.split(/\s+/),
);

export interface Span {
  at: number;
  end: number;
}

/** A part of a double-quoted string or a heredoc. An interpolation spans the text between its braces. */
export type Piece =
  | { kind: "text"; text: string }
  | { kind: "home" }
  | { kind: "command"; command: string; at: number }
  | ({ kind: "interpolation" } & Span);

export type Token = Span & { text: string } & (
    | { kind: "word" | "keyword" | "symbol" | "newline" | "eof" }
    /** The text is the name, the string's value or the command, without its delimiters. */
    | { kind: "variable" | "string" | "command" }
    | { kind: "number"; value: number }
    /** A string with something to substitute. */
    | { kind: "template"; pieces: Piece[] }
  );

/** Names a token in an error. */
export function describe(token: Token): string {
  switch (token.kind) {
    case "eof":
      return "the end of the input";
    case "newline":
      return "the end of the line";
    case "string":
      return "a string";
    case "template":
      return "a string with something to substitute";
    case "command":
      return "'$(…)'";
    case "variable":
      return `'$${token.text}'`;
    case "keyword":
      return `the keyword '${token.text}'`;
    default:
      return `'${token.text}'`;
  }
}
