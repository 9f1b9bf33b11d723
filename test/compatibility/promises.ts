import { PROGRAMS, TOOL_SERVERS } from "../../scripts/reference/surface.ts";
import { ConfigFile } from "../../src/engine/contract/config-file.ts";
import { commandOf, parametersOf } from "../../src/operation/arguments.ts";
import { openApiDocument } from "../../src/orchestrator/http/openapi.ts";
import { ROUTES } from "../../src/orchestrator/http/routes/index.ts";

/** What outside programs may rely on, by the name of a command, tool or route. */
export type Promises = Record<string, { input?: object; output?: object; places?: Record<string, string> }>;

/** As JSON and without prose, which is free to change. A field that is itself named `description` is an object. */
function withoutProse(value: object) {
  const isProse = (key, each) => ["description", "summary", "expected"].includes(key) && typeof each === "string";
  return JSON.parse(JSON.stringify(value, (key, each) => (isProse(key, each) ? undefined : each)));
}

function commandPromise(operation) {
  const { input, output, cli } = operation;
  const places = parametersOf(operation).map(({ field, flag }, index) => {
    const place = flag ? `--${flag}` : `argument ${index + 1}`;
    return [field, field === cli.stdin ? `${place} or standard input` : place];
  });
  return { places: Object.fromEntries(places), input, output };
}

function commands() {
  const entries = PROGRAMS.flatMap(({ name, commands }) =>
    commands.map((operation) => [`${name} ${commandOf(operation)}`, commandPromise(operation)]),
  );
  return { ...Object.fromEntries(entries), ".cosaw/config.json": { input: ConfigFile } };
}

function tools() {
  const entries = TOOL_SERVERS.flatMap(({ command, toolPrefix, operations }) =>
    operations.map((operation) => [
      `${command} ${toolPrefix}${operation.name}`,
      { input: operation.input, output: operation.output },
    ]),
  );
  return Object.fromEntries(entries);
}

function routePromise({ parameters = [], requestBody, responses, security }) {
  const body = requestBody?.content["application/json"].schema;
  const named = parameters.map((parameter) => ({ ...parameter, key: `${parameter.in} ${parameter.name}` }));
  const properties = {
    ...Object.fromEntries(named.map(({ key, schema }) => [key, schema])),
    ...body?.properties,
  };
  const required = [...named.filter((each) => each.required).map(({ key }) => key), ...(body?.required ?? [])];
  if (security?.length !== 0) required.push("token");
  return { input: { type: "object", properties, required }, output: answersOf(responses) };
}

/** One field for each status and media type. */
function answersOf(responses: object) {
  const answers = Object.entries(responses).flatMap(([status, { content = { empty: { schema: {} } } }]) =>
    Object.entries(content).map(([type, { schema }]) => [`${status} ${type}`, schema]),
  );
  return { type: "object", properties: Object.fromEntries(answers) };
}

function routesOf({ paths, components }): Promises {
  const entries = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => [`${method.toUpperCase()} ${path}`, routePromise(route)]),
  );
  return { ...Object.fromEntries(entries), failures: { output: answersOf(components.responses) } };
}

/** Each snapshot in fixtures/: how to take it from today's code, and how to read it. */
export const SNAPSHOTS = [
  { file: "commands.json", take: () => withoutProse(commands()), read: (snapshot): Promises => snapshot },
  { file: "tools.json", take: () => withoutProse(tools()), read: (snapshot): Promises => snapshot },
  { file: "openapi.json", take: () => withoutProse(openApiDocument(ROUTES)), read: routesOf },
];
