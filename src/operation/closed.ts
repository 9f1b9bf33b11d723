import { type TObject, type TProperties, Type } from "typebox";

/** An object that refuses keys it does not know, so that a typo is never silently ignored. */
export function closed<Properties extends TProperties>(properties: Properties): TObject<Properties> {
  return Type.Object(properties, { additionalProperties: false });
}
