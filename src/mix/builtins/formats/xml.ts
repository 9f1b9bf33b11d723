import { decodeUtf8, trimText } from "../../values/unicode.ts";
import { MixList, MixMap, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import { parseWithPosition } from "./positions.ts";

type Element = Bun.XML.Node;

const MAX_NESTING = 256;

function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** Its elements and its text, without comments and layout. */
function contentOf({ children }: Element, depth: number): (string | Element)[] {
  if (depth > MAX_NESTING) throw new Error(`nested deeper than ${MAX_NESTING} levels`);
  return children.filter((child): child is string | Element =>
    typeof child === "string" ? trimText(child) !== "" : "name" in child,
  );
}

function asTree(element: Element, depth: number): Value {
  const children = contentOf(element, depth).map((child) =>
    typeof child === "string" ? child : asTree(child, depth + 1),
  );
  return MixMap.of({ name: element.name, attrs: MixMap.of(element.attributes), children: new MixList(children) });
}

function asSimple(element: Element, depth: number): Value {
  const content = contentOf(element, depth);
  const text = trimText(content.filter((child) => typeof child === "string").join(""));
  const fields = new Map<string, Value>();
  for (const [name, value] of Object.entries(element.attributes)) {
    if (!/^xmlns(:|$)/.test(name)) fields.set(`@${localName(name)}`, value);
  }
  const elements = content.filter((child) => typeof child !== "string");
  for (const [name, siblings] of Map.groupBy(elements, (child) => localName(child.name))) {
    const values = siblings.map((child) => asSimple(child, depth + 1));
    fields.set(name, values.length > 1 ? new MixList(values) : (values[0] ?? null));
  }
  if (fields.size === 0) return text;
  return new MixMap(text === "" ? fields : fields.set("#text", text));
}

function parse(args: Arguments): Value {
  const mode = args.options(1, ["mode"]).choice("mode", ["simple", "tree"]);
  const text = decodeUtf8(args.content(0));
  if (/<!DOCTYPE[^>]*\[[^\]]*<!ENTITY/.test(text)) throw args.error("a document may not define entities");
  const root = parseWithPosition("xml", text, (document) => Bun.XML.parse(document, { compact: false }));
  return mode === "tree" ? asTree(root, 1) : MixMap.of({ [localName(root.name)]: asSimple(root, 1) });
}

export const XML: BuiltinTable = { xml_parse: takes([1, 2], (args) => args.attempt(() => parse(args))) };
