import { MixError } from "../error.ts";
import { textOf } from "./text.ts";
import { codePointsOf } from "./unicode.ts";
import { MixBytes, MixList, MixMap, typeOf, type Value } from "./value.ts";

export function readField(subject: Value, name: string): Value {
  if (subject instanceof MixMap) return subject.lookUp(name);
  throw new MixError(`cannot access field '${name}' on ${typeOf(subject)}`);
}

export function readIndex(subject: Value, index: Value): Value {
  if (subject instanceof MixMap) return subject.lookUp(textOf(index));
  if (typeof index === "number") {
    if (subject instanceof MixList) return subject.at(index);
    if (subject instanceof MixBytes) return subject.data.at(index) ?? null;
    if (typeof subject === "string") return codePointsOf(subject).at(index) ?? null;
  }
  throw new MixError(`cannot index ${typeOf(subject)} with ${typeOf(index)}`);
}

function positionIn(list: MixList, index: Value): number {
  if (typeof index !== "number") throw new MixError(`cannot index list with ${typeOf(index)} '${textOf(index)}'`);
  const whole = Math.trunc(index);
  if (whole >= -list.size && whole < list.size) return whole < 0 ? whole + list.size : whole;
  const hint = "A list grows only through push.";
  throw new MixError(`list index ${textOf(index)} out of range (length ${list.size})`, undefined, { hint });
}

function writeInside(child: Value, path: readonly Value[], value: Value): Value {
  const [key] = path;
  if (key === undefined) return value;
  if (child === null && typeof key === "number") {
    throw new MixError(`cannot create a missing list to assign at index ${textOf(key)}`, "INDEX_MISSING");
  }
  return writePath(child ?? new MixMap(), path, value);
}

/** The container with one nested value replaced. It is rebuilt from the inside, so a failure leaves no trace. */
export function writePath(container: Value, [key = null, ...rest]: readonly Value[], value: Value): Value {
  if (container instanceof MixMap) {
    const name = textOf(key);
    return container.with(name, writeInside(container.entries.get(name) ?? null, rest, value));
  }
  if (container instanceof MixList) {
    const position = positionIn(container, key);
    return container.with(position, writeInside(container.at(position), rest, value));
  }
  throw new MixError(`cannot assign to '${textOf(key)}' inside ${typeOf(container)}`);
}
