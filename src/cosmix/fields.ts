import Type, { type TObject, type TProperties } from "typebox";

/** The arguments of a tool or a verb. An unknown key is refused, so that a typo is never ignored. */
export function fields<Properties extends TProperties>(properties: Properties): TObject<Properties> {
  return Type.Object(properties, { additionalProperties: false });
}
