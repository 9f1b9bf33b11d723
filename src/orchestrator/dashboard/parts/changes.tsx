/** @jsxImportSource ../jsx */
import type { Diff } from "../../../engine/contract/diff.ts";
import type { Child, Markup, Parent } from "../jsx/jsx-runtime.ts";
import { count } from "../text/format.ts";
import { Card, Empty } from "./blocks.tsx";
import { ActionForm } from "./controls.tsx";
import { FileList, type Source, Tally } from "./file-list.tsx";

export function fingerprintOf({ files = [] }: Diff): string {
  return Bun.hash(JSON.stringify(files.map(({ path, blob, modes }) => [path, blob, modes]))).toString(36);
}

/** The button that accepts the changes that are shown, and no others. */
export function Accept({
  action,
  diff,
  confirm,
  children,
}: Parent & { action: string; diff: Diff; confirm?: string }): Markup {
  return (
    <ActionForm action={action} confirm={confirm}>
      <input type="hidden" name="seen" value={fingerprintOf(diff)} />
      <button type="submit" class="primary">
        {children}
      </button>
    </ActionForm>
  );
}

/** public/review.js lists the comments here, and sends them as the form's text. */
export function Comments({ action, label }: { action: string; label: string }): Markup {
  return (
    <ActionForm id="comments" action={action} class="comments">
      <small>Press a line's number to comment on it.</small>
      <ol hx-morph-skip-children />
      <button type="submit">{label}</button>
    </ActionForm>
  );
}

interface Props extends Parent {
  diff: Diff;
  source: Source;
  /** Links to the other ranges that there are. */
  ranges?: Child;
}

/** Its children stand above the files: the evidence, and then the control that accepts them. */
export function Changes({ diff, source, ranges, children }: Props): Markup {
  const { files = [] } = diff;
  const summary = files.length > 0 && (
    <span>
      {count(files.length, "file")} <Tally files={files} />
    </span>
  );
  return (
    <Card title="Changes" aside={[ranges, summary]}>
      {children}
      {files.length === 0 && <Empty>No file has changed.</Empty>}
      <FileList diff={diff} source={source} />
    </Card>
  );
}
