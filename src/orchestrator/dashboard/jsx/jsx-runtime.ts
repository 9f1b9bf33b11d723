/**
 * The JSX of @elysiajs/html trusts text unless it is marked `safe`. This runtime turns that round: elements are
 * `Markup`, every string is escaped, and a view has no way to opt out.
 */
import { createElement } from "@elysiajs/html";

/** HTML that this runtime made. */
class Markup {
  readonly #html: string;

  constructor(html: string) {
    this.#html = html;
  }

  toString(): string {
    return this.#html;
  }
}

export type { Markup };
export type Child = Markup | string | number | boolean | null | undefined | readonly Child[];

export interface Parent {
  children?: Child;
}

type Attributes = Record<string, Child>;

export function toHtml(child: Child): string {
  if (child instanceof Markup) return child.toString();
  if (Array.isArray(child)) return child.map(toHtml).join("");
  return typeof child === "string" || typeof child === "number" ? Bun.escapeHTML(child) : "";
}

export function Fragment({ children }: Parent): Markup {
  return new Markup(toHtml(children));
}

export function jsx(type: string | ((props: Attributes) => Child), props: Attributes): Markup {
  if (typeof type === "function") return new Markup(toHtml(type(props)));
  const { children, ...attributes } = props;
  // The library escapes only quotes here, so "&lt;" in a value would come back as "<".
  const escaped = Object.entries(attributes).map(([name, value]) => [
    name,
    typeof value === "string" ? Bun.escapeHTML(value) : value,
  ]);
  const content = children === undefined ? [] : [toHtml(children)];
  return new Markup(createElement(type, Object.fromEntries(escaped), ...content) as string);
}

export { jsx as jsxs };

export declare namespace JSX {
  type Element = Markup;
  type ElementType = string | ((props: never) => Child);
  type IntrinsicElements = Record<string, Attributes>;
  interface ElementChildrenAttribute {
    children: unknown;
  }
}
