import { VERSION } from "../../host/version.ts";
import { summaryOf } from "../../operation/help.ts";
import type { JsonSchema } from "../../operation/json-schema.ts";
import { FailureBody } from "./failure.ts";
import { HEADER_FIELDS, placeOf, type Route } from "./route.ts";

const JSON_TYPE = "application/json";
const NO_CONTENT = 204;

const NEXT_PAGE = {
  Link: { description: 'On a full page, the next one, as rel="next".', schema: { type: "string" } },
};

function parametersOf(route: Route): object[] {
  const { properties = {}, required = [] } = route.input as JsonSchema;
  return Object.entries(properties)
    .filter(([field]) => placeOf(route, field) !== "body")
    .map(([field, schema]) => ({
      name: HEADER_FIELDS[field] ?? field,
      in: placeOf(route, field),
      required: required.includes(field),
      description: schema.description,
      explode: schema.type === "array" ? false : undefined,
      schema,
    }));
}

function requestBodyOf(route: Route): object | undefined {
  const input = route.input as JsonSchema;
  const inBody = (field: string): boolean => placeOf(route, field) === "body";
  const fields = Object.entries(input.properties ?? {}).filter(([field]) => inBody(field));
  if (fields.length === 0) return undefined;
  const required = input.required?.filter(inBody) ?? [];
  const schema = { ...input, properties: Object.fromEntries(fields), required };
  return { required: required.length > 0, content: { [JSON_TYPE]: { schema } } };
}

function operationOf(route: Route): object {
  const { status = 200, mediaType = JSON_TYPE } = route;
  const success = {
    description: "Success.",
    headers: route.cursorOf && NEXT_PAGE,
    content: status === NO_CONTENT ? undefined : { [mediaType]: { schema: route.output } },
  };
  return {
    operationId: route.name,
    summary: summaryOf(route),
    description: route.description,
    security: route.openTo === "anyone" ? [] : undefined,
    parameters: parametersOf(route),
    requestBody: requestBodyOf(route),
    responses: { [status]: success, default: { $ref: "#/components/responses/Failure" } },
  };
}

/** The OpenAPI document, from the very schemas that validate the requests. */
export function openApiDocument(routes: readonly Route[]): object {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  const document = {
    openapi: "3.1.0",
    info: { title: "phase-orchestrator", version: VERSION, description: "COSAW's system of record." },
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
      responses: {
        Failure: { description: "A failure.", content: { [JSON_TYPE]: { schema: FailureBody } } },
      },
    },
  };
  // `expected` words this project's refusals. It is not JSON Schema, and strict tools reject it.
  return JSON.parse(JSON.stringify(document, (key, value) => (key === "expected" ? undefined : value)));
}
