/** @jsxImportSource ../jsx */
import { type Child, Fragment, jsx, type Markup } from "../jsx/jsx-runtime.ts";
import { webAddress } from "../text/paths.ts";
import { Scroller } from "./blocks.tsx";

/** Bun gives its parse as React elements, which are plain data. */
interface Element {
  type: string | symbol;
  props: {
    children?: (Element | string)[];
    href?: string;
    src?: string;
    alt?: string;
    start?: number;
    checked?: boolean;
  };
}

/** HTML in the text is shown as it was written. */
const OPTIONS = { noHtmlBlocks: true, noHtmlSpans: true, autolinks: true };
/** The page has the first two levels. */
const HEADING_SHIFT = 2;
/** Text that nests further, as a long row of ">" does, is shown as it was written. */
const DEEPEST = 40;

function Link({ address, children }: { address?: string; children: Child }): Child {
  const href = webAddress(address);
  if (!href) return children;
  return (
    <a href={href} rel="noreferrer nofollow">
      {children}
    </a>
  );
}

/** Through this project's own JSX, so that the text is escaped like any other, and no attribute is passed on. */
function convert(node: Element | string): Child {
  if (typeof node === "string") return node;
  const { type, props } = node;
  const children = props.children?.map(convert);
  if (typeof type === "symbol") return Fragment({ children });
  if (type === "a") return <Link address={props.href}>{children}</Link>;
  // Loading an image would tell its host who is reading.
  if (type === "img") return <Link address={props.src}>{props.alt || "image"}</Link>;
  if (type === "table") return <Scroller label="Table">{jsx(type, { children })}</Scroller>;
  if (props.checked !== undefined) return jsx(type, { children: [props.checked ? "☑ " : "☐ ", children] });
  const level = Number(type.match(/^h(\d)$/)?.[1]);
  return jsx(level ? `h${Math.min(6, level + HEADING_SHIFT)}` : type, { start: props.start, children });
}

function isDeeper(node: Element | string, levels: number): boolean {
  if (typeof node === "string") return false;
  return levels === 0 || (node.props.children ?? []).some((child) => isDeeper(child, levels - 1));
}

export function Markdown({ text }: { text: string }): Markup {
  const tree = Bun.markdown.react(text, undefined, OPTIONS) as Element;
  return <div class="prose">{isDeeper(tree, DEEPEST) ? <pre>{text}</pre> : convert(tree)}</div>;
}
