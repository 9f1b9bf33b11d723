import { relative } from "node:path";
import { isWithin } from "../host/paths.ts";
import { gitRootOf, inMainCheckout, nearestHolding } from "./checkouts.ts";
import { realPath } from "./paths.ts";
import type { Settings } from "./settings.ts";

/** The domain of whatever belongs to no project. */
export const GENERAL = "general";

export interface Domain {
  name: string;
  /** The project's folder. The general domain has none. */
  folder?: string;
  /** For a repo with no CLAUDE.md: the domain of the folder around it, whose skills it shares. */
  outer?: string;
}

export type Layout = Pick<Settings, "home" | "domains">;

function namedAfter(folder: string, home: string): Domain {
  const steps = (isWithin(home, folder) ? relative(home, folder) : folder).split("/").filter(Boolean);
  if (steps.length === 0) return { name: GENERAL };
  return { name: steps.map((step) => step.replace(/^\./, "")).join("/"), folder };
}

/** The longest mapped folder that holds this one, else the nearest that has a CLAUDE.md or is the root of a repo. */
export function domainOf(start: string, { home, domains }: Layout): Domain {
  const folder = inMainCheckout(realPath(start));
  const [mapped] = domains
    .filter((domain) => isWithin(domain.folder, folder))
    .sort((a, b) => b.folder.length - a.folder.length);
  if (mapped) return mapped;
  const project = nearestHolding("CLAUDE.md", folder);
  const described = project ? namedAfter(project, home) : { name: GENERAL };
  const root = gitRootOf(folder);
  if (!root || (project && isWithin(root, project))) return described;
  const repo = namedAfter(root, home);
  // A home that is a repo of dotfiles is no project.
  return repo.folder ? { ...repo, outer: described.name } : described;
}

/** What COSAW works on is a project, even where it is known only by a name, as a fleet's remote is. */
export function repoDomain(repo: string, layout: Layout): Domain {
  const detected = domainOf(repo, layout);
  return detected.folder ? detected : namedAfter(inMainCheckout(realPath(repo)), layout.home);
}

/** What a search keeps to. With no `domain`, it keeps to none. */
export interface Scope {
  domain: string | undefined;
  /** A domain whose skills count as this one's. */
  outer?: string;
}

export function searchScope(asked: string | undefined, cwd: string, layout: Layout): Scope {
  if (asked === "all") return { domain: undefined };
  const { name, outer } = domainOf(cwd, layout);
  if (asked && asked !== name) return { domain: asked };
  return { domain: name === GENERAL && !asked ? undefined : name, outer };
}
