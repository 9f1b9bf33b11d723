import { Scanner } from "./scanner.ts";
import type { Piece, Token } from "./token.ts";

type Escapes = Readonly<Record<string, string>>;

const HEREDOC_ESCAPES: Escapes = { n: "\n", t: "\t", r: "\r", e: "\x1b", "\\": "\\", $: "$" };
const DOUBLE_QUOTED_ESCAPES: Escapes = { ...HEREDOC_ESCAPES, '"': '"', "~": "~" };
const SINGLE_QUOTED_ESCAPES: Escapes = { "'": "'", "\\": "\\" };

/** One character, or the escape that starts here. An unrecognised escape keeps its backslash. */
function scanCharacter(scanner: Scanner, escapes: Escapes): string {
  if (!scanner.take("\\")) return scanner.next();
  const letter = scanner.next();
  return escapes[letter] ?? `\\${letter}`;
}

function scanCodePoint(scanner: Scanner): string {
  const { at } = scanner;
  const code = Number.parseInt(scanner.match(/\\u\{[\da-fA-F]{1,6}\}/y)?.slice(3) ?? "", 16);
  if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return String.fromCodePoint(code);
  throw scanner.error(at, "\\u{…} takes one to six hex digits that name a code point, and no surrogate");
}

function scanInterpolation(scanner: Scanner): Piece {
  const opening = scanner.at;
  if (!scanner.match(/\$\{[^}]*\}/y)) throw scanner.error(opening, "unterminated interpolation: no '}'");
  return { kind: "interpolation", at: opening + 2, end: scanner.at - 1 };
}

/** The text of `$(…)`, up to the bracket that balances the first. */
export function scanCommand(scanner: Scanner): string {
  const opening = scanner.at;
  scanner.take("$(");
  for (let depth = 1; depth > 0; ) {
    if (scanner.done) throw scanner.error(opening, "unterminated command substitution: no ')'");
    const part = scanner.match(/'[^']*'|"(?:[^"\\]|\\.)*"|\\./sy) ?? scanner.next();
    if (part === "(") depth++;
    if (part === ")") depth--;
  }
  return scanner.source.text.slice(opening + 2, scanner.at - 1);
}

function addText(pieces: Piece[], text: string): void {
  const last = pieces.at(-1);
  if (last?.kind === "text") last.text += text;
  else pieces.push({ kind: "text", text });
}

function tokenOf(pieces: Piece[], at: number, end: number): Token {
  const [first = { kind: "text", text: "" }] = pieces;
  if (pieces.length <= 1 && first.kind === "text") return { kind: "string", text: first.text, at, end };
  return { kind: "template", text: "", pieces, at, end };
}

function scanSingleQuoted(scanner: Scanner): Token {
  const at = scanner.at++;
  let text = "";
  while (!scanner.take("'")) {
    if (scanner.done) throw scanner.error(at, "unterminated string: no closing '");
    text += scanner.match(/[^'\\]+/y) ?? scanCharacter(scanner, SINGLE_QUOTED_ESCAPES);
  }
  return { kind: "string", text, at, end: scanner.at };
}

function scanDoubleQuoted(scanner: Scanner): Token {
  const at = scanner.at++;
  const pieces: Piece[] = scanner.match(/~(?=["/])/y) ? [{ kind: "home" }] : [];
  while (!scanner.take('"')) {
    if (scanner.done) throw scanner.error(at, 'unterminated string: no closing "');
    if (scanner.sees("${")) pieces.push(scanInterpolation(scanner));
    else if (scanner.sees("\\u{")) addText(pieces, scanCodePoint(scanner));
    else addText(pieces, scanner.match(/[^"\\$]+/y) ?? scanCharacter(scanner, DOUBLE_QUOTED_ESCAPES));
  }
  return tokenOf(pieces, at, scanner.at);
}

function heredocPieces(body: Scanner): Piece[] {
  const pieces: Piece[] = [];
  while (!body.done) {
    if (body.sees("${")) pieces.push(scanInterpolation(body));
    else if (body.sees("$(")) pieces.push({ kind: "command", at: body.at, command: scanCommand(body) });
    else addText(pieces, body.match(/[^\\$]+/y) ?? scanCharacter(body, HEREDOC_ESCAPES));
  }
  return pieces;
}

function scanHeredoc(scanner: Scanner): Token {
  const { at } = scanner;
  const tag = scanner.match(/<<\w+/y)?.slice(2);
  if (!tag) throw scanner.error(at, "'<<' starts a heredoc and needs a tag, as in <<END");
  scanner.match(/[^\n]*/y);
  const bodyStart = scanner.at + 1;
  while (!scanner.done) {
    const bodyEnd = scanner.at;
    if (scanner.match(/\n[^\n]*/y)?.trim() !== tag) continue;
    const body = new Scanner(scanner.source, { at: bodyStart, end: bodyEnd });
    return tokenOf(heredocPieces(body), at, scanner.at);
  }
  throw scanner.error(at, `unterminated heredoc: no line holds only ${tag}`);
}

export function scanString(scanner: Scanner): Token | undefined {
  if (scanner.sees("'")) return scanSingleQuoted(scanner);
  if (scanner.sees('"')) return scanDoubleQuoted(scanner);
  return scanner.sees("<<") ? scanHeredoc(scanner) : undefined;
}
