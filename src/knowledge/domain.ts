import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { readText } from "../host/files.ts";
import { isWithin } from "../host/paths.ts";
import { realPath } from "./paths.ts";
import type { Settings } from "./settings.ts";

/** The domain of whatever belongs to no project. */
export const GENERAL = "general";

export interface Domain {
  name: string;
  /** The project's folder. The general domain has none. */
  folder?: string;
}

type Layout = Pick<Settings, "home" | "domains">;

function nearestHolding(name: string, folder: string): string | undefined {
  if (existsSync(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : nearestHolding(name, dirname(folder));
}

/** A linked worktree is the same project as its main checkout, where what is learned in it belongs. */
function inMainCheckout(folder: string): string {
  const top = nearestHolding(".git", folder);
  if (!top || !statSync(join(top, ".git")).isFile()) return folder;
  const gitFolder = readText(join(top, ".git"))?.match(/^gitdir: (.+)/)?.[1];
  const toCommon = gitFolder && readText(resolve(top, gitFolder, "commondir"))?.trim();
  const common = toCommon && resolve(top, gitFolder, toCommon);
  return common && basename(common) === ".git" ? join(dirname(common), relative(top, folder)) : folder;
}

function namedAfter(folder: string, home: string): Domain {
  const steps = (isWithin(home, folder) ? relative(home, folder) : folder).split("/").filter(Boolean);
  if (steps.length === 0) return { name: GENERAL };
  return { name: steps.map((step) => step.replace(/^\./, "")).join("/"), folder };
}

/** The longest mapped folder that holds this one, else the nearest that has a CLAUDE.md. */
export function domainOf(start: string, { home, domains }: Layout): Domain {
  const folder = inMainCheckout(realPath(start));
  const [mapped] = domains
    .filter((domain) => isWithin(domain.folder, folder))
    .sort((a, b) => b.folder.length - a.folder.length);
  if (mapped) return mapped;
  const project = nearestHolding("CLAUDE.md", folder);
  return project ? namedAfter(project, home) : { name: GENERAL };
}

/** A repo is a project even before it has a CLAUDE.md, and keeps the same name once it gets one. */
export function repoDomain(repo: string, layout: Layout): Domain {
  const detected = domainOf(repo, layout);
  return detected.folder ? detected : namedAfter(inMainCheckout(realPath(repo)), layout.home);
}

/** The domain that a search keeps to, or undefined for none. */
export function searchDomain(asked: string | undefined, cwd: string, layout: Layout): string | undefined {
  if (asked) return asked === "all" ? undefined : asked;
  const { name } = domainOf(cwd, layout);
  return name === GENERAL ? undefined : name;
}
