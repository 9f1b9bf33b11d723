import { basename } from "node:path";

/** The parts of a package.json or a makefile, of which a gate runs only those that it names. */

export interface Entry {
  /** It runs when one of these is named. With none, it always does. */
  names: string[];
  text: string;
}

export const MAKEFILE = /^(GNUm|M|m)akefile$|^[Jj]ustfile$/;
const RUNS_ON_INSTALL = /^((pre|post)?install|prepare)$/;
const RULE = /^([\w./ -]+?) *::?(?!=)/;

function packageScripts(text: string): Entry[] {
  const scripts: Record<string, unknown> = JSON.parse(text).scripts ?? {};
  return Object.entries(scripts).map(([name, command]) => ({
    names: RUNS_ON_INSTALL.test(name) ? [] : [name, name.replace(/^(pre|post)/, "")],
    text: String(command),
  }));
}

/** The first rule is make's default, and what is no plain rule may apply to any. */
function makeRules(text: string): Entry[] {
  const blocks = text.split(/^(?=[^\s])/m).filter((block) => !block.startsWith(".PHONY"));
  const first = blocks.find((block) => RULE.test(block));
  return blocks.map((block) => ({
    names: block === first ? [] : (block.match(RULE)?.[1]?.split(/ +/) ?? []),
    text: block,
  }));
}

export function entriesOf(path: string, content: string): Entry[] {
  if (basename(path) === "package.json") {
    try {
      return packageScripts(content);
    } catch {
      return [];
    }
  }
  const text = content.replace(/^\s*#.*$/gm, "");
  return MAKEFILE.test(basename(path)) ? makeRules(text) : [{ names: [], text }];
}

/** The names that running commands have used. One may be a pattern, as in `run-s test:*`. */
export class Mentions {
  private readonly words = new Set<string>();
  private readonly prefixes = new Set<string>();

  add(text: string): void {
    for (const word of text.match(/[\w:.*/-]+/g) ?? []) {
      if (/^\w.*\*$/.test(word)) this.prefixes.add(word.replace(/\*+$/, ""));
      else this.words.add(word);
    }
  }

  include({ names }: Entry): boolean {
    const isNamed = (name: string): boolean =>
      this.words.has(name) || this.prefixes.values().some((prefix) => name.startsWith(prefix));
    return names.length === 0 || names.some(isNamed);
  }
}
