import { messageOf, Refusal } from "../../host/refusal.ts";
import { convert } from "../../operation/arguments.ts";
import type { JsonSchema } from "../../operation/json-schema.ts";
import { Denial } from "../denial.ts";
import { HEADER_FIELDS, hasBody, type Route } from "./route.ts";

export const MAX_BODY_BYTES = 4 * 1024 * 1024;

export function checkBodySize(bytes: number): void {
  if (bytes > MAX_BODY_BYTES) throw new Denial("too_large", "The body is over 4 MiB. Nothing was changed.");
}

/** Counts as it reads, because a chunked body declares no length. */
export async function readBodyText({ body }: Request): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    checkBodySize(size);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser quotes the offending word, which may be long.
    throw new Refusal("invalid", `The body is not valid JSON: ${messageOf(error).slice(0, 120)}`);
  }
}

async function readBody(request: Request): Promise<object> {
  const text = await readBodyText(request);
  if (text.trim() === "") return {};
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
    throw new Denial("unsupported_media_type", "Send the body as JSON, with Content-Type: application/json.");
  }
  const body = parseJson(text);
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body;
  throw new Refusal("invalid", "The body must be a JSON object.");
}

/** A request's fields from its path, headers and query or body, as one object that is yet to be validated. */
export async function readInput(route: Route, request: Request, params: object): Promise<unknown> {
  const { properties = {} } = route.input as JsonSchema;
  const headers = Object.entries(HEADER_FIELDS).flatMap(([field, header]): [string, string][] => {
    const value = request.headers.get(header);
    return value && field in properties ? [[field, value]] : [];
  });
  const texts = [...new URL(request.url).searchParams, ...headers];
  const typed = texts.map(([field, text]) => [field, convert(text, properties[field] ?? {})]);
  const body = Object.entries(hasBody(route) ? await readBody(request) : {});
  // Many languages write a field that has no value as null.
  const given = body.filter(([field, value]) => value !== null || !Object.hasOwn(properties, field));
  const input = { ...Object.fromEntries([...given, ...typed]), ...params };
  return route.normalise?.(input) ?? input;
}
