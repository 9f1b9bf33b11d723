/** Mix patterns are in the dialect of Rust's regex crate. This turns them into JavaScript's `v` dialect. */

const WORD = String.raw`[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]`;
const WORD_START = `(?:(?<!${WORD})(?=${WORD}))`;
const WORD_END = `(?:(?<=${WORD})(?!${WORD}))`;

const CLASS_ESCAPES: Record<string, string> = {
  d: String.raw`\p{Nd}`,
  D: String.raw`\P{Nd}`,
  s: String.raw`\p{White_Space}`,
  S: String.raw`\P{White_Space}`,
  w: WORD,
  W: `[^${WORD}]`,
};

const ASSERTION_ESCAPES: Record<string, string> = {
  A: "^",
  z: "$",
  b: `(?:${WORD_START}|${WORD_END})`,
  B: `(?!${WORD_START}|${WORD_END})`,
  "<": WORD_START,
  ">": WORD_END,
};

const CHARACTER_ESCAPES: Record<string, string> = { a: "\x07", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

const POSIX_CLASSES = new Map([
  ["alnum", "0-9A-Za-z"],
  ["alpha", "A-Za-z"],
  ["ascii", String.raw`\x00-\x7f`],
  ["blank", String.raw`\t\x20`],
  ["cntrl", String.raw`\x00-\x1f\x7f`],
  ["digit", "0-9"],
  ["graph", String.raw`\x21-\x7e`],
  ["lower", "a-z"],
  ["print", String.raw`\x20-\x7e`],
  ["punct", String.raw`\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e`],
  ["space", String.raw`\t-\r\x20`],
  ["upper", "A-Z"],
  ["word", "0-9A-Za-z_"],
  ["xdigit", "0-9A-Fa-f"],
]);

function literal(character: string): string {
  return /\w/.test(character) ? character : `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** Rust lets a script's name stand alone, as in `\p{Greek}`. */
function property(letter: string, name: string): string {
  try {
    return new RegExp(`\\${letter}{${name}}`, "v").source;
  } catch {
    return `\\${letter}{Script=${name}}`;
  }
}

class Translator {
  private at = 0;
  /** The inline flags in force. */
  private flags = new Set<string>();

  constructor(private readonly pattern: string) {}

  translate(): string {
    const source = this.alternatives();
    if (this.at < this.pattern.length) throw new SyntaxError("unopened group");
    return source;
  }

  private match(syntax: RegExp): RegExpExecArray | null {
    syntax.lastIndex = this.at;
    const found = syntax.exec(this.pattern);
    this.at += found?.[0].length ?? 0;
    return found;
  }

  private character(missing: string): string {
    const found = this.match(/./suy);
    if (!found) throw new SyntaxError(missing);
    return found[0];
  }

  private alternatives(): string {
    let source = "";
    for (;;) {
      if (this.flags.has("x")) this.match(/(?:\s|#.*)+/y);
      if (this.at >= this.pattern.length || this.pattern[this.at] === ")") return source;
      const flags = this.match(/\(\?([a-zA-Z-]+)\)/y)?.[1];
      if (flags) this.setFlags(flags);
      else source += this.match(/\|/y)?.[0] ?? this.repeated(this.atom());
    }
  }

  private setFlags(letters: string): void {
    const [on = "", off = ""] = letters.split("-");
    if (!/^[imsxUu]*(-[imsxU]+)?$/.test(letters)) throw new SyntaxError(`unsupported flags '${letters}'`);
    this.flags = this.flags.union(new Set(on)).difference(new Set(off));
  }

  private repeated(atom: string): string {
    let source = atom;
    for (;;) {
      if (this.flags.has("x")) this.match(/\s+/y);
      const [, quantifier, lazy] = this.match(/([*+?]|\{ *\d+ *(?:, *\d* *)?\})(\??)/y) ?? [];
      if (!quantifier) return source;
      const reluctant = Boolean(lazy) !== this.flags.has("U");
      source = `(?:${source})${quantifier.replaceAll(" ", "")}${reluctant ? "?" : ""}`;
    }
  }

  private atom(): string {
    if (this.match(/\(/y)) return this.group();
    if (this.match(/[*+?{]/y)) throw new SyntaxError("a repetition is malformed or has nothing to repeat");
    if (this.match(/\./y)) return this.flags.has("s") ? String.raw`[\s\S]` : String.raw`[^\n]`;
    if (this.match(/\^/y)) return this.flags.has("m") ? String.raw`(?<![^\n])` : "^";
    if (this.match(/\$/y)) return this.flags.has("m") ? String.raw`(?![^\n])` : "$";
    const assertion = this.match(/\\([AzbB<>])/y)?.[1];
    if (assertion) return ASSERTION_ESCAPES[assertion] ?? "";
    const source = this.set() ?? this.single("incomplete escape");
    return this.flags.has("i") ? `(?i:${source})` : source;
  }

  private group(): string {
    if (this.match(/\?<?[=!]/y)) throw new SyntaxError("look-around is not supported");
    const outer = this.flags;
    const [opening, name, flags] = this.match(/\?(?:P?<(\w+)>|([a-zA-Z-]*):)/y) ?? [];
    if (flags) this.setFlags(flags);
    const inner = this.alternatives();
    this.character("unclosed group");
    this.flags = outer;
    if (name) return `(?<${name}>${inner})`;
    return opening ? `(?:${inner})` : `(${inner})`;
  }

  /** What stands for several characters, if that comes next. */
  private set(): string | undefined {
    if (this.match(/\[/y)) return this.bracketed();
    const shorthand = this.match(/\\([dDsSwW])/y)?.[1];
    if (shorthand) return CLASS_ESCAPES[shorthand];
    const [, letter, braced, short] = this.match(/\\([pP])(?:\{([\w=]+)\}|(\w))/y) ?? [];
    return letter && property(letter, braced ?? short ?? "");
  }

  private single(missing: string): string {
    const hex = this.match(/\\(?:[xuU]\{([\da-fA-F]+)\}|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y);
    if (hex) return `\\u{${hex.slice(1).join("")}}`;
    if (!this.match(/\\/y)) return literal(this.character(missing));
    const escaped = this.character(missing);
    if (/\d/.test(escaped)) throw new SyntaxError("backreferences are not supported");
    const character = /[a-zA-Z]/.test(escaped) ? CHARACTER_ESCAPES[escaped] : escaped;
    if (!character) throw new SyntaxError(`unrecognized escape '\\${escaped}'`);
    return literal(character);
  }

  private bracketed(): string {
    const negation = this.match(/\^/y) ? "^" : "";
    // At the start, these stand for themselves.
    let source = `[${Array.from(this.match(/\](?!-[^\]])|-+/y)?.[0] ?? "", literal).join("")}${this.members()}]`;
    for (let operator = this.match(/&&|--/y); operator; operator = this.match(/&&|--/y)) {
      source = `[${source}${operator[0]}[${this.members()}]]`;
    }
    if (!this.match(/\]/y)) throw new SyntaxError("'~~' is not supported");
    return `[${negation}${source}]`;
  }

  private members(): string {
    const unclosed = "unclosed character class";
    let source = "";
    while (!this.match(/(?=\]|&&|--|~~)/y)) {
      if (this.flags.has("x") && this.match(/\s+/y)) continue;
      const [, negation, name] = this.match(/\[:(\^?)(\w+):\]/y) ?? [];
      if (name && !POSIX_CLASSES.has(name)) throw new SyntaxError(`unknown class '[:${name}:]'`);
      const set = name ? `[${negation}${POSIX_CLASSES.get(name)}]` : this.set();
      source += set ?? this.single(unclosed);
      if (!set && this.match(/-(?![-\]])/y)) source += `-${this.single(unclosed)}`;
    }
    return source;
  }
}

/** Throws a `SyntaxError` for a pattern that Rust's dialect does not have. */
export function compilePattern(pattern: string): RegExp {
  return new RegExp(new Translator(pattern).translate(), "gv");
}
