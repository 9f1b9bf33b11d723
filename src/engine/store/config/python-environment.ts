import { existsSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readText } from "../../../host/files.ts";
import { leadsInto } from "../../../host/path-mentions.ts";

/** Where uv, and the setup that COSAW proposes, make a project's virtual environment. */
export const OWN_VENV = ".venv";

export function isVenv(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

/** The folder of the interpreter that a virtual environment was made from. */
export function baseOfVenv(venv: string): string | undefined {
  return readText(join(venv, "pyvenv.cfg"))?.match(/^home\s*=\s*(.+?)\s*$/m)?.[1];
}

export function packageFoldersOf(venv: string): string[] {
  const versions = listFolder(join(venv, "lib")).filter((name) => /^(python|pypy)/.test(name));
  return versions.map((version) => join(venv, "lib", version, "site-packages"));
}

/** Pip, uv and Poetry note an editable install in a .pth file or a finder module, and `setup.py develop` in a link. */
const EDITABLE_NOTE = /\.pth$|\.egg-link$|^_.*editable.*\.py$/;
const NOTED_PATH = /^\/.*$|(?<=['"])\/[^'"\n]+(?=['"])/gm;

/** The file among these installed packages, if any, that makes Python import from the checkout. */
export function editableInstallOf(checkout: string, packageFolders: string[]): string | undefined {
  const notes = packageFolders.flatMap((folder) =>
    listFolder(folder)
      .filter((name) => EDITABLE_NOTE.test(name))
      .map((name) => join(folder, name)),
  );
  return notes.find((note) =>
    readText(note)
      ?.match(NOTED_PATH)
      ?.some((path) => leadsInto(checkout, path.trim())),
  );
}
