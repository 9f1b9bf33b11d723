import { MixError } from "../../error.ts";
import { MixMap, typeOf, type Value } from "../../values/value.ts";
import type { Arguments } from "../builtin.ts";

export type Violated = "REQUIRED" | "TYPE" | "NONBLANK" | "ENUM" | "RANGE" | "LENGTH" | "SPEC";

interface Finding {
  path: string;
  expected: string;
  actual: Value;
}

/** By default the message shows only the value's type, since the value may be a secret. */
export function violation(args: Arguments, rule: Violated, finding: Finding, shown = typeOf(finding.actual)): MixError {
  const { path, expected, actual } = finding;
  const details = MixMap.of({ path, expected, actual_type: typeOf(actual) });
  const message = `${args.name}: ${path || "value"}: expected ${expected}, got ${shown}`;
  return new MixError(message, `VALIDATION_${rule}`, { details });
}
