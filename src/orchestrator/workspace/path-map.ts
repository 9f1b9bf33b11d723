import { join, relative, resolve } from "node:path";
import { isWithin } from "../../host/paths.ts";

export interface PathPair {
  host: string;
  container: string;
}

const PATH_START = String.raw`(?<![\p{L}\p{N}_./~-])`;
/** A full stop ends a name only where it ends the sentence. */
const NAME_END = String.raw`(?!\.?[\p{L}\p{N}_-])`;

/** Translates between the paths that callers use and those that the engine sees in its container. */
export class PathMap {
  /** Any of the container's prefixes, where it begins a path in a sentence. */
  private readonly mention?: RegExp;

  constructor(private readonly pairs: readonly PathPair[]) {
    // Every word that begins with a slash lies under the root, and most such words, like /login, are no paths.
    const prefixes = pairs.map(({ container }) => resolve(container)).filter((prefix) => prefix !== "/");
    const longestFirst = prefixes.sort((a, b) => b.length - a.length).map((prefix) => RegExp.escape(prefix));
    if (prefixes.length > 0) this.mention = new RegExp(`${PATH_START}(?:${longestFirst.join("|")})${NAME_END}`, "gu");
  }

  toContainer(path: string): string {
    return this.translate(path, "host", "container");
  }

  toHost(path: string): string {
    return this.translate(path, "container", "host");
  }

  /** Translates the paths that a text mentions. */
  toHostIn(text: string): string {
    return this.mention ? text.replace(this.mention, (prefix) => this.toHost(prefix)) : text;
  }

  /** The longest prefix wins. A path under none, or a repository's URL, is the same on both sides. */
  private translate(path: string, from: keyof PathPair, to: keyof PathPair): string {
    if (!path.startsWith("/")) return path;
    const [pair] = this.pairs
      .filter((candidate) => isWithin(candidate[from], path))
      .sort((a, b) => b[from].length - a[from].length);
    return pair ? resolve(join(pair[to], relative(pair[from], path))) : path;
  }
}
