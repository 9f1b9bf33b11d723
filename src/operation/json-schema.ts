/** The keywords of a TypeBox schema that transports read. */
export interface JsonSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: readonly unknown[];
  items?: JsonSchema;
  anyOf?: readonly JsonSchema[];
  properties?: Record<string, JsonSchema>;
  required?: readonly string[];
  /** Completes "<field> must be …" where the validator's own words would not help a person. */
  expected?: string;
}
