import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "../../agents/node_modules/ajv/dist/ajv.js";

/** GitHub's published OpenAPI description, by which the stand-in's requests and replies are judged. */

const FILE = "../../agents/node_modules/@octokit/openapi/generated/api.github.com.json";
const description = JSON.parse(readFileSync(join(import.meta.dir, FILE), "utf8"));

const resolved = (node) =>
  node?.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((at, key) => at[key], description)
    : node;

/** OpenAPI lets `nullable` stand without a type, and JSON Schema does not. */
function expanded(schema) {
  if (Array.isArray(schema)) return schema.map(expanded);
  if (typeof schema !== "object" || schema === null) return schema;
  const { nullable, example, examples, discriminator, ...rest } = resolved(schema);
  const plain = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, expanded(value)]));
  return nullable ? { anyOf: [{ type: "null" }, plain] } : plain;
}

/** The least that satisfies a schema, with the given fields laid over it. */
function filledIn(node, given) {
  const schema = resolved(node);
  if (Array.isArray(given)) return given.map((item) => filledIn(schema.items, item));
  if (given === null || (given !== undefined && typeof given !== "object")) return given;
  if (given === undefined && schema.nullable) return null;
  const [choice] = schema.oneOf ?? schema.anyOf ?? schema.allOf ?? [];
  if (choice) return filledIn(choice, given);
  if (schema.enum) return schema.enum[0];
  if (schema.type !== "object") return { array: [], boolean: false, string: "" }[schema.type] ?? 0;
  const names = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
  return Object.fromEntries(
    [...names].map((name) => {
      if (!schema.properties?.[name]) throw new Error(`GitHub has no field ${name} there`);
      return [name, filledIn(schema.properties[name], given?.[name])];
    }),
  );
}

const ajv = new Ajv({ strict: false, validateFormats: false });
const validators = new Map();

function check(schema, value, what) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(expanded(schema)));
  const validate = validators.get(schema);
  if (!validate(value)) throw new Error(`${what}: ${ajv.errorsText(validate.errors)}`);
}

export function operation(method: string, path: string) {
  const { parameters = [], requestBody, responses } = description.paths[path][method.toLowerCase()];
  return {
    checkRequest(query: URLSearchParams, body) {
      const known = parameters.map((each) => resolved(each).name);
      const unknown = [...query.keys()].filter((name) => !known.includes(name));
      if (unknown.length > 0) throw new Error(`${path} takes no ${unknown}`);
      if (body) check(requestBody.content["application/json"].schema, body, `${method} ${path}`);
    },
    reply(status: number, fields) {
      if (!responses[status]) throw new Error(`${path} never answers ${status}`);
      const schema = resolved(responses[status]).content?.["application/json"]?.schema;
      const body = schema && filledIn(schema, fields);
      if (schema) check(schema, body, `The reply to ${method} ${path}`);
      return body;
    },
  };
}
