import type { Git } from "../../../host/git/git.ts";
import { attributeIn } from "../../../host/git/trees.ts";
import type { ChangedFile } from "../../contract/diff.ts";
import { isLockfile, isTest } from "../../integration/judging/file-kinds.ts";
import type { Range } from "./ranges.ts";

const GENERATED = /\.min\.(js|css)$|\.(js|css)\.map$|\.pb\.go$|_pb2\.pyi?$|[._]generated\.\w+$/;
const CHANGES: Record<string, ChangedFile["change"]> = { A: "added", D: "deleted", R: "renamed" };
const UNREMARKABLE_MODES = ["000000", "100644"];

function kindOf(path: string, generated: ReadonlySet<string>): ChangedFile["kind"] {
  if (isLockfile(path)) return "lockfile";
  if (generated.has(path) || GENERATED.test(path)) return "generated";
  return isTest(path) ? "test" : undefined;
}

/** Git gives each file's raw entry, and then each one's counts. A rename has two paths in both. */
function parseFiles(fields: string[]): ChangedFile[] {
  const rest = fields.values();
  const next = (): string => rest.next().value ?? "";
  const files: ChangedFile[] = [];
  let field = next();
  for (; field.startsWith(":"); field = next()) {
    const [from = "", to = "", , blob = "", [letter = ""] = ""] = field.slice(1).split(" ");
    const renamed_from = letter === "R" ? next() : undefined;
    const isPlain = from === to || [from, to].every((mode) => UNREMARKABLE_MODES.includes(mode));
    const modes = isPlain ? undefined : { from, to };
    files.push({ path: next(), change: CHANGES[letter] ?? "changed", renamed_from, added: 0, removed: 0, modes, blob });
  }
  return files.map((file) => {
    const [added = "", removed = ""] = field.split("\t");
    field = rest.drop(file.renamed_from ? 2 : 0).next().value ?? "";
    return added === "-" ? { ...file, binary: true } : { ...file, added: Number(added), removed: Number(removed) };
  });
}

export async function changedFilesIn(
  git: Git,
  { from, to }: Range,
  pathspec: readonly string[] = [],
): Promise<ChangedFile[]> {
  const files = parseFiles(
    await git.fields(["diff-tree", "-r", "-M", "-z", "--raw", "--numstat", from, to, "--", ...pathspec]),
  );
  // By the base's attributes, or the work could have its own code folded away.
  const generated = await attributeIn(
    git,
    from,
    "linguist-generated",
    files.map(({ path }) => path),
  );
  return files.map((file) => ({ ...file, kind: kindOf(file.path, generated) }));
}
