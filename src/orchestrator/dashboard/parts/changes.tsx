/** @jsxImportSource ../jsx */
import type { Diff } from "../../../engine/contract/shapes.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { type DiffFile, type DiffLine, parseDiff } from "../text/diff.ts";
import { count } from "../text/format.ts";
import { Card, Empty, Scroller } from "./blocks.tsx";
import { Command } from "./controls.tsx";

/** A longer file, such as a lock file, begins folded. */
const LONGEST_UNFOLDED = 300;

function Tally({ lines }: { lines: readonly DiffLine[] }): Markup {
  const total = (kind: DiffLine["kind"]): number => lines.filter((line) => line.kind === kind).length;
  return (
    <span class="tally">
      <span class="good">+{total("added")}</span> <span class="bad">−{total("removed")}</span>
    </span>
  );
}

function File({ file: { name, note, lines } }: { file: DiffFile }): Markup {
  return (
    <details id={`file.${Bun.hash(name)}`} class="file" open={lines.length <= LONGEST_UNFOLDED}>
      <summary>
        <code>{name}</code>
        {note && <span class="tag quiet">{note}</span>}
        <Tally lines={lines} />
      </summary>
      <Scroller label={`Changes to ${name}`} look="diff">
        <pre>
          {lines.map(({ kind, text, number }) => (
            <span class={kind} data-line={number}>{`${text}\n`}</span>
          ))}
        </pre>
      </Scroller>
    </details>
  );
}

/** `decision` is the control that accepts them. It stands here so that they are seen first. */
export function Changes({ diff, decision }: { diff: Diff; decision?: Child }): Markup {
  const files = parseDiff(diff.diff);
  const summary = files.length > 0 && (
    <span>
      {count(files.length, "file")} <Tally lines={files.flatMap(({ lines }) => lines)} />
    </span>
  );
  return (
    <Card title="Changes" aside={[summary, decision]}>
      {files.length === 0 && <Empty>No file has changed.</Empty>}
      {diff.truncated && (
        <Empty>
          This is only the start of a long diff. For all of it: <Command text={diff.command} />
        </Empty>
      )}
      {files.map((file) => (
        <File file={file} />
      ))}
    </Card>
  );
}
