/** A command's words, without their quotes. An expansion such as `$HOME` stays as it was written. */
export type Words = string[];

/** Commands joined by `&&`, of which each runs only if those before it succeeded. */
export type Chain = Words[];

const HEREDOC = /^<<-?[ \t]*(?:'([^']*)'|"([^"]*)"|\\?([^\s;&|()<>]+))/;
const REDIRECTION = /^(?:<<<|&>>?|[<>][<>&|]?)/;

/** Reads enough of the shell's grammar to tell a command from text that only mentions one. */
class ShellReader {
  readonly chains: Chain[] = [];
  private at = 0;
  private heredocEnds: string[] = [];

  constructor(private readonly script: string) {}

  /** Up to the closing mark of a subshell or substitution, or to the end. */
  readCommands(closer?: string): void {
    let words: Words = [];
    let chain: Chain = [words];
    while (this.at < this.script.length && !(closer && this.take(closer))) {
      if (this.take("\\\n") || this.take(/^[ \t]+/) || this.take(/^#.*/) || this.takeRedirection(closer)) continue;
      if (this.take("(")) this.readCommands(")");
      else if (this.take(/^&&(?:[ \t]|\\\n)*/)) {
        words = [];
        chain.push(words);
      } else if (this.takeSeparator()) {
        if (words.length === 0) continue;
        this.chains.push(chain);
        words = [];
        chain = [words];
      } else words.push(this.readWord(closer));
    }
    this.chains.push(chain);
  }

  private take(expected: string | RegExp): boolean {
    const rest = this.script.slice(this.at);
    const found = typeof expected === "string" ? expected : expected.exec(rest)?.[0];
    if (found === undefined || !rest.startsWith(found)) return false;
    this.at += found.length;
    return true;
  }

  private takeRedirection(closer?: string): boolean {
    this.take(/^\d+(?=[<>])/);
    const heredoc = HEREDOC.exec(this.script.slice(this.at));
    if (heredoc) {
      this.heredocEnds.push(heredoc.slice(1).join(""));
      return this.take(heredoc[0]);
    }
    if (!this.take(REDIRECTION)) return false;
    this.take(/^[ \t]+/);
    this.readWord(closer);
    return true;
  }

  private takeSeparator(): boolean {
    if (!this.take("\n")) return this.take(/^[;&|)]/);
    for (const end of this.heredocEnds.splice(0)) {
      let line: string | undefined;
      while (line?.trim() !== end && this.at < this.script.length) line = this.readUpTo("\n");
    }
    return true;
  }

  private readUpTo(mark: string): string {
    const found = this.script.indexOf(mark, this.at);
    const text = this.script.slice(this.at, found < 0 ? undefined : found);
    this.at += text.length + mark.length;
    return text;
  }

  private readWord(closer?: string): string {
    let word = "";
    let isQuoted = false;
    while (this.at < this.script.length) {
      const next = this.script.charAt(this.at);
      if (!isQuoted && (next === closer || " \t\n;&|()<>".includes(next))) break;
      this.at++;
      if (next === '"') isQuoted = !isQuoted;
      else if (next === "'" && !isQuoted) word += this.readUpTo("'");
      else if (next === "\\") word += this.script.charAt(this.at++).replace("\n", "");
      else if (next === "`" || (next === "$" && this.take("("))) {
        this.readCommands(next === "`" ? "`" : ")");
        word += "$()";
      } else word += next;
    }
    return word;
  }
}

/** Every command in a script, those in subshells and substitutions too. */
export function chainsIn(script: string): Chain[] {
  const reader = new ShellReader(script);
  reader.readCommands();
  return reader.chains;
}
