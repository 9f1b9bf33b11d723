/** @jsxImportSource ../jsx */
import type { Diff } from "../../../engine/contract/diff.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { type DiffLine, linesOfPatch } from "../text/diff.ts";
import { Empty, Scroller } from "./blocks.tsx";
import { Command } from "./controls.tsx";

const SIGNS = { added: "+", removed: "-", same: " ", hunk: "" };

/** One of a file's numbers is a tab stop, and the arrow keys reach the others. */
function Line({ line: { kind, tokens, number }, isFirst }: { line: DiffLine; isFirst: boolean }): Markup {
  const place = kind === "removed" ? `removed line ${number}` : `line ${number}`;
  return (
    <div class={`line ${kind}`}>
      {number !== undefined && (
        <button type="button" data-place={place} aria-label={`Comment on ${place}`} tabindex={isFirst ? "0" : "-1"}>
          {number}
        </button>
      )}
      <code>
        {SIGNS[kind]}
        {tokens.map(({ text, classes }) => (classes ? <span class={classes}>{text}</span> : text))}
      </code>
    </div>
  );
}

export function FileChanges({ diff: { diff, files = [], record = [], truncated, command } }: { diff: Diff }): Markup {
  const { path = "", binary } = files[0] ?? record[0] ?? {};
  const lines = linesOfPatch(diff, path);
  if (lines.length === 0)
    return <Empty>{binary ? "It is binary, so its content is not shown." : "No line has changed."}</Empty>;
  return (
    <>
      <Scroller label={`Changes to ${path}`} look="diff">
        <div>
          {lines.map((line, index) => (
            <Line line={line} isFirst={index === 1} />
          ))}
        </div>
      </Scroller>
      {truncated && (
        <Empty>
          This is only the start of a long file. For all of it: <Command text={command} />
        </Empty>
      )}
    </>
  );
}
