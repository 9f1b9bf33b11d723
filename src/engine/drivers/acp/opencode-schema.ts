import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../../host/files.ts";
import { xdgFolder } from "../../../host/folders.ts";
import type { Setting } from "../relay/orders.ts";
import { CONFIG_FILES } from "./opencode.ts";

const ADDED = '\n  "$schema": "https://opencode.ai/config.json",';

/** OpenCode adds `$schema` to each config that it reads, the repo's too. Returns a function that takes that back. */
export function watchConfigs({ worktree }: Setting): () => void {
  const folders = [join(xdgFolder("config", process.env), "opencode"), worktree, join(worktree, ".opencode")];
  const paths = folders.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)));
  const before = paths.map((path) => ({ path, text: readText(path) }));
  return () => {
    for (const { path, text } of before) {
      const now = readText(path);
      if (text && now !== text && now?.replace(ADDED, "").trim() === text.trim()) writeFileSync(path, text);
    }
  };
}
