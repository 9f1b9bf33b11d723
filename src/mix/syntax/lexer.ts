import { scanNumber } from "./numbers.ts";
import { Scanner } from "./scanner.ts";
import { MixSyntaxError, Source } from "./source.ts";
import { scanCommand, scanString } from "./strings.ts";
import { KEYWORDS, type Piece, type Span, type Token } from "./token.ts";

/** Spaces, a comment, or a backslash that joins two lines. */
const IGNORED = /[ \t]+|(?:--|#)[^\n]*|\\[ \t]*\n/y;
const SYMBOL = /\*\*|\.\.|\?\?|[=!<>]=|&&|\|\||[-+*/%<>=!?:.,;|()[\]{}]/y;
const WORD = /\w+/y;
/** One word, so that `pi-01.lan` is neither a subtraction nor a number with a leading zero. */
const BUS_TARGET = /[A-Za-z_]\w*(?:[-.]\w+)+(?![-.\w(])/y;
/** A file's name without quotes, which has a dot or a slash to tell it from a call. */
const BARE_PATH = /~(?=\/)[^\s;]*|[\w-]*[./][^\s;]*/y;
const BUS_KEYWORDS = ["send", "emit", "address"];

function unexpectedCharacter(scanner: Scanner): Error {
  const { at } = scanner;
  const character = scanner.next();
  if (character === "$") return scanner.error(at, "'$' must be followed by a variable's name");
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  const shown = /[\p{C}\p{Z}]/u.test(character) ? `U+${code}` : `'${character}'`;
  return scanner.error(at, `unexpected character ${shown} outside quotes`);
}

function expectsBusTarget(tokens: readonly Token[]): boolean {
  const last = tokens.at(-1);
  return last?.kind === "keyword" && BUS_KEYWORDS.includes(last.text) && tokens.at(-2)?.text !== ".";
}

function expectsPath(tokens: readonly Token[]): boolean {
  const last = tokens.at(-1);
  if (last?.kind !== "keyword" || (last.text !== "include" && last.text !== "source")) return false;
  return ["\n", ";", "then", "else"].includes(tokens.at(-2)?.text ?? "\n");
}

function scanBarePath(scanner: Scanner): Token | undefined {
  const { at } = scanner;
  const text = scanner.match(BARE_PATH);
  if (!text) return undefined;
  if (!text.startsWith("~")) return { kind: "string", text, at, end: scanner.at };
  const pieces: Piece[] = [{ kind: "home" }, { kind: "text", text: text.slice(1) }];
  return { kind: "template", text: "", pieces, at, end: scanner.at };
}

function scanToken(scanner: Scanner, earlier: readonly Token[]): Token {
  const { at } = scanner;
  const made = (kind: Exclude<Token["kind"], "number" | "template">, text: string): Token => {
    return { kind, text, at, end: scanner.at };
  };
  if (scanner.take("\n")) return made("newline", "\n");
  if (scanner.sees("$(")) return made("command", scanCommand(scanner));
  const variable = scanner.match(/\$\w+/y);
  if (variable) return made("variable", variable.slice(1));
  const path = expectsPath(earlier) ? scanBarePath(scanner) : undefined;
  const literal = path ?? scanString(scanner) ?? scanNumber(scanner);
  if (literal) return literal;
  const word = (expectsBusTarget(earlier) && scanner.match(BUS_TARGET)) || scanner.match(WORD);
  if (word) return made(KEYWORDS.has(word) ? "keyword" : "word", word === "fn" ? "function" : word);
  const symbol = scanner.match(SYMBOL);
  if (symbol) return made("symbol", symbol);
  throw unexpectedCharacter(scanner);
}

/** The tokens of a source, or of one stretch of it, without the newlines that end no statement. */
export function tokenize(source: Source, span?: Span): Token[] {
  const scanner = new Scanner(source, span);
  const tokens: Token[] = [];
  let depth = 0;
  while (!scanner.done) {
    if (scanner.match(IGNORED)) continue;
    const token = scanToken(scanner, tokens);
    if (token.kind === "symbol" && "([{".includes(token.text)) depth++;
    if (token.kind === "symbol" && ")]}".includes(token.text)) depth = Math.max(0, depth - 1);
    const last = tokens.at(-1);
    const continued = depth > 0 || (last?.kind === "symbol" && last.text === "..");
    if (token.kind !== "newline" || !continued) tokens.push(token);
  }
  return tokens;
}

/** Whether a script has a Bus statement. One in a newer dialect than this lexer's is judged by its words. */
export function usesBus(script: string): boolean {
  try {
    const tokens = tokenize(new Source(script));
    return tokens.some(({ kind, text }) => kind === "keyword" && BUS_KEYWORDS.includes(text));
  } catch (error) {
    if (!(error instanceof MixSyntaxError)) throw error;
    return script.split(/\W+/).some((word) => BUS_KEYWORDS.includes(word));
  }
}
