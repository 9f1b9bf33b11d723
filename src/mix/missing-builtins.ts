import { BUILTINS } from "./builtins/index.ts";
import { whyLeftOut } from "./left-out.ts";
import type { Block } from "./parser/tree.ts";

interface Node {
  kind?: string;
  name?: string;
  at?: number;
}

/** With no recursion, since a long chain of operators makes a deep tree. */
function nodesOf(body: Block): Node[] {
  const nodes: object[] = [body];
  for (const node of nodes)
    for (const child of Object.values(node)) if (typeof child === "object" && child) nodes.push(child);
  return nodes;
}

/**
 * The first call to a builtin that this engine lacks. Met only as it ran, it would leave a script half done, or be caught
 * and taken for that builtin's answer. A name that the script gives to anything of its own may be a function.
 */
export function findMissingBuiltin(body: Block): { at: number; message: string } | undefined {
  const nodes = nodesOf(body);
  const uses = (node: Node): boolean => ["call", "method", "variable", "field"].includes(node.kind ?? "");
  const own = new Set(nodes.filter((node) => !uses(node)).map(({ name }) => name));
  const [first] = nodes
    .flatMap(({ kind, name = "", at = 0 }) => {
      const reason = kind === "call" && !BUILTINS.has(name) && !own.has(name) && whyLeftOut(name);
      return reason ? { at, message: `undefined function '${name}': ${reason}` } : [];
    })
    .sort((a, b) => a.at - b.at);
  return first;
}
