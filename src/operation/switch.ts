import { type TBoolean, type TOptional, Type } from "typebox";

/** A boolean that is true unless it is turned off. Tools and routes describe both values; help describes `--no-…`. */
export function onByDefault(meanings: { on: string; off: string }): TOptional<TBoolean> {
  const description = `True, the default: ${meanings.on} False: ${meanings.off}`;
  return Type.Optional(Type.Boolean({ default: true, description }));
}

/** What `--no-…` does, from the description that `onByDefault` wrote. */
export function meaningWhenOff(description: string): string | undefined {
  const off = description.split(" False: ")[1];
  return off && off.charAt(0).toUpperCase() + off.slice(1);
}
