/** @jsxImportSource ../jsx */
import type { ChangedFile, Diff } from "../../../engine/contract/diff.ts";
import type { Child, Markup, Parent } from "../jsx/jsx-runtime.ts";
import { count } from "../text/format.ts";
import { withQuery } from "../text/paths.ts";

/** The address from which one file's changes, or a further group of files, is loaded. */
export type Source = (part: { path?: string; group?: string }) => string;

export function changesAt(page: string, iteration?: number): Source {
  return (part) => withQuery(`${page}/changes`, { ...part, iteration });
}

const FILES_TO_A_GROUP = 100;
const MOST_UNFOLDED = 12;
const LONGEST_UNFOLDED = 300;

const MODES: Record<string, string> = {
  100644: "plain file",
  100755: "executable",
  120000: "link",
  160000: "submodule",
};

export function Tally({ files }: { files: readonly ChangedFile[] }): Markup {
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  return (
    <span class="tally">
      <span class="good">+{total("added")}</span> <span class="bad">−{total("removed")}</span>
    </span>
  );
}

function tagsOf({ change, binary, modes, kind }: ChangedFile): string[] {
  const mode = modes && [modes.from, modes.to].flatMap((each) => MODES[each] ?? []).join(" → ");
  return [
    { added: "new", changed: undefined, deleted: "deleted", renamed: "renamed" }[change],
    mode,
    binary && "binary",
    kind,
  ].filter((tag) => typeof tag === "string");
}

/** public/review.js fills it once it is open. Its id changes with its content, so an update never leaves it stale. */
function Fold({
  of,
  src,
  open,
  path,
  children,
}: Parent & { of: unknown; src: string; open?: boolean; path?: string }): Markup {
  return (
    <details id={`fold.${Bun.hash(JSON.stringify(of))}`} class="file" open={open} data-path={path}>
      <summary>{children}</summary>
      <div data-src={src} hx-morph-skip-children />
    </details>
  );
}

function File({ file, source, open }: { file: ChangedFile; source: Source; open: boolean }): Markup {
  const { path, renamed_from } = file;
  return (
    <Fold of={file} src={source({ path })} open={open} path={path}>
      <code>{renamed_from ? `${renamed_from} → ${path}` : path}</code>
      {tagsOf(file).map((tag) => (
        <span class="tag quiet">{tag}</span>
      ))}
      <Tally files={[file]} />
    </Fold>
  );
}

function isWorthReading({ kind }: ChangedFile): boolean {
  return kind !== "lockfile" && kind !== "generated";
}

/** What people wrote comes first. */
function groupsOf({ files = [], record = [] }: Diff): Map<string, ChangedFile[]> {
  const ordered = files.toSorted((a, b) => Number(isWorthReading(b)) - Number(isWorthReading(a)));
  const groups = Map.groupBy(ordered, (_, index) => String(Math.floor(index / FILES_TO_A_GROUP) + 1));
  return record.length > 0 ? groups.set("record", record) : groups;
}

export function FileGroup({ diff, group, source }: { diff: Diff; group: string; source: Source }): Child {
  const files = groupsOf(diff).get(group) ?? [];
  const isShort = (file: ChangedFile): boolean =>
    !file.binary && file.added + file.removed > 0 && file.added + file.removed <= LONGEST_UNFOLDED;
  const unfolded = group === "1" ? files.filter(isWorthReading).filter(isShort).slice(0, MOST_UNFOLDED) : [];
  return files.map((file) => <File file={file} source={source} open={unfolded.includes(file)} />);
}

export function FileList({ diff, source }: { diff: Diff; source: Source }): Markup {
  const further = [...groupsOf(diff)].filter(([group]) => group !== "1");
  return (
    <>
      <FileGroup diff={diff} group="1" source={source} />
      {further.map(([group, files]) => (
        <Fold of={[group, files]} src={source({ group })}>
          {group === "record" ? (
            `The workflow's record: ${count(files.length, "file")}, not counted above`
          ) : (
            <span>
              {count(files.length, "more file")}, from <code>{files[0]?.path}</code>
            </span>
          )}
          <Tally files={files} />
        </Fold>
      ))}
    </>
  );
}
