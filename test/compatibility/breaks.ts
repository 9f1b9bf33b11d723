import type { Promises } from "./promises.ts";

type Direction = "input" | "output";

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];

/** A schema as a list of plain ones, each of one type or one value. */
function alternativesOf(schema) {
  if (schema.anyOf) return schema.anyOf.flatMap(alternativesOf);
  const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
  return values?.map((value) => ({ type: typeof value, value })) ?? [schema];
}

const nameOf = (schema) => ("value" in schema ? JSON.stringify(schema.value) : (schema.type ?? "any value"));

function covers(wide, narrow) {
  if ("value" in wide) return wide.value === narrow.value;
  return !wide.type || wide.type === narrow.type || (wide.type === "number" && narrow.type === "integer");
}

/** Where a value that was accepted could now be refused. Two patterns cannot be compared, so any new one counts. */
function tightenings(was, is) {
  const tighter = [
    ...LOWER_BOUNDS.filter((bound) => is[bound] > (was[bound] ?? -Infinity)),
    ...UPPER_BOUNDS.filter((bound) => is[bound] < (was[bound] ?? Infinity)),
    ...["pattern", "format", "additionalProperties"].filter(
      (keyword) => keyword in is && !Bun.deepEquals(is[keyword], was[keyword]),
    ),
  ];
  const limits = "value" in was ? [] : tighter.map((keyword) => `has a tighter ${keyword}`);
  return "default" in was && !Bun.deepEquals(was.default, is.default) ? ["has another default"] : limits;
}

function fieldBreaks(was, is, direction: Direction, path: string) {
  const [before, after] = [was.required ?? [], is.required ?? []];
  const presence =
    direction === "input"
      ? after.filter((key) => !before.includes(key)).map((key) => `${path}.${key} is now required`)
      : before
          .filter((key) => !after.includes(key) && is.properties?.[key])
          .map((key) => `${path}.${key} may now be absent`);
  const fields = Object.entries(was.properties ?? {}).flatMap(([key, schema]) =>
    schemaBreaks(schema, is.properties?.[key], direction, `${path}.${key}`),
  );
  return [...fields, ...presence];
}

function plainBreaks(was, is, direction: Direction, path: string) {
  const valuesOf = (schema) => Object.values(schema.patternProperties ?? {})[0];
  return [
    ...(direction === "input" ? tightenings(was, is).map((problem) => `${path} ${problem}`) : []),
    ...fieldBreaks(was, is, direction, path),
    ...(was.items ? schemaBreaks(was.items, is.items ?? {}, direction, `${path}[]`) : []),
    ...(valuesOf(was) ? schemaBreaks(valuesOf(was), valuesOf(is) ?? {}, direction, `${path}.*`) : []),
  ];
}

/** Each former alternative must live on. An output may gain a value, such as a status, but not another type. */
function schemaBreaks(was, is, direction: Direction, path: string): string[] {
  if (!is) return [`${path} is gone`];
  const [before, after] = [alternativesOf(was), alternativesOf(is)];
  const lost = before.flatMap((old) => {
    const heirs = after.filter((each) => covers(each, old));
    if (heirs.length === 0) return [`${path} can no longer be ${nameOf(old)}`];
    const outcomes = heirs.map((heir) => plainBreaks(old, heir, direction, path));
    return outcomes.toSorted((a, b) => a.length - b.length)[0];
  });
  if (direction === "input") return lost;
  const strangers = after.filter((each) => !before.some(({ type }) => covers({ type }, each)));
  return [...lost, ...strangers.map((each) => `${path} can now be ${nameOf(each)}`)];
}

/** What a caller written against `was` would find broken in `is`. Additions break nothing. */
export function breaksBetween(was: Promises, is: Promises) {
  return Object.entries(was).flatMap(([name, promise]) => {
    const current = is[name];
    if (!current) return [`${name} is gone`];
    const moved = Object.entries(promise.places ?? {})
      .filter(([field, place]) => current.places?.[field] && current.places[field] !== place)
      .map(([field, place]) => `${name}: ${field} has moved from ${place} to ${current.places[field]}`);
    const schemas = (["input", "output"] as const).flatMap((direction) =>
      promise[direction]
        ? schemaBreaks(promise[direction], current[direction], direction, `${name}: ${direction}`)
        : [],
    );
    return [...moved, ...schemas];
  });
}
