import { join, relative, resolve } from "node:path";

export interface PathPair {
  host: string;
  container: string;
}

/** Whole segments count: /srv/apps holds itself and /srv/apps/a, but not /srv/apps-old. */
export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split("/")[0] !== "..";
}

/** Translates between the paths that callers use and those that the engine sees in its container. */
export class PathMap {
  constructor(private readonly pairs: readonly PathPair[]) {}

  toContainer(path: string): string {
    return this.translate(path, "host", "container");
  }

  toHost(path: string): string {
    return this.translate(path, "container", "host");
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
