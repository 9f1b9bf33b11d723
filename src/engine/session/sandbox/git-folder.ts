import { cpSync, existsSync, mkdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { readText, writeAtomically } from "../../../host/files.ts";
import { homeFolder, xdgFolder } from "../../../host/folders.ts";
import { Git } from "../../../host/git/git.ts";
import { placesOf, type Site } from "./places.ts";

/** Writes a sandboxed checkout's own git folder. It borrows the repo's objects, and has copies of all else that it needs. */

type Setting = [key: string, value: string];

/** What decides how files are stored, merged and committed. Remotes, credentials and signing keys stay outside. */
const CARRIED_OVER = [
  /^core\.(autocrlf|eol|safecrlf|filemode|ignorecase|symlinks|whitespace|precomposeunicode|commentchar)$/,
  /^(filter|merge|i18n)\.|^diff\..+\.|^extensions\.objectformat$/,
];
/** A test that makes a repo of its own needs these too. */
const PERSONAL = /^(user\.(name|email)|init\.defaultbranch)$/;

function formatConfig(settings: readonly Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return settings
    .map(([key, value]) => {
      const [, section, middle, name] = key.match(/^([^.]+)\.(?:(.*)\.)?([^.]+)$/) ?? [];
      return `[${section}${middle ? ` ${quoted(middle)}` : ""}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join("");
}

/** A submodule that the person has is cloned from theirs, which needs no network and no login. */
function localSubmodules(gitDir: string, settings: readonly Setting[]): Setting[] {
  return settings.flatMap(([key]): Setting[] => {
    const name = key.match(/^submodule\.(.+)\.url$/)?.[1];
    const store = name && join(gitDir, "modules", name);
    return store && existsSync(store) ? [[key, store]] : [];
  });
}

export async function writeGitFolder(site: Site): Promise<void> {
  const { repo, env, target } = site;
  const { gitDir, home } = placesOf(site);
  const git = new Git(repo.root, env);
  const [listing, refs] = await Promise.all([
    git.fields(["config", "-z", "--list"]),
    git.run([
      "for-each-ref",
      "--format=%(objectname) %(refname)",
      "refs/tags",
      `refs/heads/${target}`,
      `refs/remotes/*/${target}`,
    ]),
  ]);
  const settings = listing.map((entry): Setting => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
  const pathIn = (key: string): string | undefined =>
    settings.findLast(([each]) => each === key)?.[1].replace(/^~(?=\/)/, () => homeFolder(env));
  const hooks = pathIn("core.hookspath") ?? join(repo.gitDir, "hooks");
  const joined = (name: string, key: string, usual: string): string =>
    [pathIn(key) ?? join(xdgFolder("config", env), "git", usual), join(repo.gitDir, "info", name)]
      .map((path) => readText(path) ?? "")
      .join("\n");
  const submodules = localSubmodules(repo.gitDir, settings);

  const files = {
    HEAD: "ref: refs/heads/unborn\n",
    "packed-refs": refs && `${refs}\n`,
    "objects/info/alternates": `${join(repo.gitDir, "objects")}\n`,
    "info/exclude": joined("exclude", "core.excludesfile", "ignore"),
    "info/attributes": joined("attributes", "core.attributesfile", "attributes"),
    config: formatConfig([
      ["core.repositoryformatversion", "1"],
      ["core.logallrefupdates", "true"],
      ["gc.auto", "0"],
      ...(isAbsolute(hooks) ? [] : [["core.hookspath", hooks] satisfies Setting]),
      ...settings.filter(([key]) => PERSONAL.test(key) || CARRIED_OVER.some((kind) => kind.test(key))),
      ...submodules,
    ]),
  };
  for (const [name, text] of Object.entries(files)) writeAtomically(join(gitDir, name), text);
  mkdirSync(join(gitDir, "refs"));
  const copies = { shallow: join(repo.gitDir, "shallow"), ...(isAbsolute(hooks) && { hooks }) };
  for (const [name, source] of Object.entries(copies).filter(([, each]) => existsSync(each))) {
    cpSync(source, join(gitDir, name), {
      recursive: true,
      dereference: true,
      filter: (file) => !file.endsWith(".sample") && existsSync(file),
    });
  }
  const personal = settings.filter(([key]) => PERSONAL.test(key));
  writeAtomically(join(home, ".gitconfig"), formatConfig([...personal, ["protocol.file.allow", "always"]]));
}
