import type { Static, TObject, TSchema } from "typebox";
import type { Operation } from "../../operation/operation.ts";
import type { Orchestrator } from "../orchestrator.ts";

/** The input fields that travel as headers, with those headers' names. */
export const HEADER_FIELDS: Record<string, string> = {
  idempotency_key: "Idempotency-Key",
  last_event_id: "Last-Event-ID",
};

/** An operation served over HTTP. Its one input schema is spread over the request; `placeOf` says how. */
export interface Route<Input extends TObject = TObject, Output extends TSchema = TSchema>
  extends Omit<Operation<Orchestrator, Input, Output>, "cli" | "readOnly"> {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  /** 200 unless given. */
  status?: number;
  /** Who may call it, besides the holder of the token. */
  openTo?: "anyone" | "engine";
  /** For a route whose handler makes its own Response. */
  mediaType?: string;
  /** Rewrites the forms that people type into the one that the schema describes. */
  normalise?(input: Record<string, unknown>): unknown;
  /** Makes it a paged list: the position of one of its items. */
  cursorOf?(item: Static<Output> extends (infer Item)[] ? Item : never): string;
}

export function route<Input extends TObject, Output extends TSchema>(definition: Route<Input, Output>): Route {
  return definition as unknown as Route;
}

export type Place = "path" | "header" | "query" | "body";

export function hasBody({ method }: Route): boolean {
  return method === "POST" || method === "PUT";
}

export function placeOf(route: Route, field: string): Place {
  if (route.path.split("/").includes(`:${field}`)) return "path";
  if (Object.hasOwn(HEADER_FIELDS, field)) return "header";
  return hasBody(route) ? "body" : "query";
}
