import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { listFolder, readText } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import { Git } from "../../../host/git/git.ts";
import { isWithin } from "../../../host/paths.ts";
import type { Caution } from "../../contract/caution.ts";
import type { Config } from "../../model/config.ts";
import type { Repo } from "../../store/repo.ts";
import { listedPath } from "./mounts.ts";

/** pre-commit, for one, writes into its hook the path of the Python that installed it. */
async function hooksOutOfReach(repo: Repo, shown: readonly string[]): Promise<Caution[]> {
  const folder = resolve(repo.root, await new Git(repo.root, repo.env).run(["rev-parse", "--git-path", "hooks"]));
  const hooks = listFolder(folder).filter(
    (name) => /commit(-msg)?$/.test(name) && statSync(join(folder, name), { throwIfNoEntry: false })?.isFile(),
  );
  return hooks.flatMap((hook) => {
    const [, top] =
      readText(join(folder, hook))
        ?.split(`${repo.root}/`)[1]
        ?.match(/^([^/\s'"]+)/) ?? [];
    if (!top || shown.some((path) => isWithin(path, join(repo.root, top)))) return [];
    return {
      detail: `The ${hook} hook uses ${top} in your checkout, which the sandbox hides, so it may reject every commit.`,
      remedy: `Change "sandbox" in the config to list it: "sandbox": {"read": [${JSON.stringify(top)}]}`,
    };
  });
}

/** What will not be in a sandbox although it is needed, or will be although it should not. */
export async function sandboxCautions(repo: Repo, { sandbox }: Config): Promise<Caution[]> {
  if (!sandbox) return [];
  const shown = [...sandbox.read, ...sandbox.write].map((path) => listedPath(path, repo.root, repo.env));
  const missing = shown.filter((path) => !existsSync(path));
  const tooWide = shown.filter((path) => isWithin(path, homeFolder(repo.env)));
  return [
    ...missing.map((path) => ({
      detail: `"sandbox" lists ${path}, which does not exist.`,
      remedy: "Make it, or correct the path. It may begin with ~, and takes no variables.",
    })),
    ...tooWide.map((path) => ({
      detail: `"sandbox" lists ${path}, which holds your whole home, with its keys.`,
      remedy: "List only the folders that are needed.",
    })),
    ...(await hooksOutOfReach(repo, shown)),
  ];
}
