import { relative } from "node:path";

/** Whole segments count: /srv/apps holds itself and /srv/apps/a, but not /srv/apps-old. Links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split("/")[0] !== "..";
}
