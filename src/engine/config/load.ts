import { join } from "node:path";
import { xdgFolder } from "../../host/folders.ts";
import { validate } from "../../operation/validate.ts";
import type { Repo } from "../store/repo.ts";
import { type Config, DEFAULT_CONFIG, overlay } from "./config.ts";
import { readEditedJson } from "./edited-json.ts";
import { ConfigFile } from "./schema.ts";

/** Later files override earlier ones. */
export function configPaths(repo: Repo): { shared: string; user: string; local: string } {
  return {
    shared: join(repo.root, ".cosaw", "config.json"),
    user: join(xdgFolder("config", repo.env), "cosaw", "config.json"),
    local: join(repo.live, "config.json"),
  };
}

export function readConfigFiles(repo: Repo): ConfigFile[] {
  return Object.values(configPaths(repo)).flatMap((path) => {
    const content = readEditedJson(path);
    return content === undefined ? [] : [validate(ConfigFile, content, path)];
  });
}

export function loadConfig(repo: Repo): Config {
  return readConfigFiles(repo).reduce(overlay, DEFAULT_CONFIG);
}
