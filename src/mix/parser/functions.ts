import { parseExpression } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { parseBlock } from "./statements.ts";
import type { FunctionDefinition } from "./tree.ts";

function parseParameter(parser: Parser): FunctionDefinition["parameters"][number] {
  const name = parser.variable("as a parameter");
  return { name, fallback: parser.take("=") ? parseExpression(parser) : undefined };
}

export function parseFunction(parser: Parser, form: "named" | "anonymous"): FunctionDefinition {
  const opener = parser.next();
  const name = form === "named" ? parser.word("a function's name") : undefined;
  parser.expect("(", "before the parameters");
  const parameters = parser.separated(")", () => parseParameter(parser));
  if (parser.take("=")) {
    const value = parseExpression(parser);
    return { name, parameters, body: [{ kind: "return", at: value.at, value }] };
  }
  const body = parseBlock(parser);
  parser.close(opener);
  return { name, parameters, body };
}
