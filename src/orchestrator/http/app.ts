import { type Context, Elysia } from "elysia";
import { Refusal } from "../../host/refusal.ts";
import { invoke } from "../../operation/operation.ts";
import { quote } from "../../operation/validate.ts";
import { dashboard } from "../dashboard/index.ts";
import { DEFAULT_PAGE_SIZE } from "../database/page.ts";
import type { Orchestrator } from "../orchestrator.ts";
import { checkAddress, checkBearer } from "./access.ts";
import { failureOf, failureResponse } from "./failure.ts";
import { checkBodySize, MAX_BODY_BYTES, readInput } from "./input.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes/index.ts";

/** Bun's own limit answers with an empty 413, so it is only the backstop behind one that explains itself. */
const BACKSTOP_BYTES = 16 * MAX_BODY_BYTES;
const API_HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

/** A full page links to the next one. */
function pagingHeaders({ cursorOf }: Route, request: Request, output: unknown): Record<string, string> {
  if (!cursorOf || !Array.isArray(output)) return {};
  const { pathname, searchParams } = new URL(request.url);
  if (output.length < Number(searchParams.get("limit") ?? DEFAULT_PAGE_SIZE)) return {};
  searchParams.set("cursor", cursorOf(output.at(-1) as never));
  return { link: `<${pathname}?${searchParams}>; rel="next"` };
}

function handlerOf(route: Route, orchestrator: Orchestrator): (context: Context) => Promise<Response> {
  const { token, engineToken } = orchestrator.settings;
  const tokens = route.openTo === "engine" ? [token, engineToken] : [token];
  return async ({ request, params, server }) => {
    if (route.openTo !== "anyone") checkBearer(request, ...tokens);
    const input = await readInput(route, request, params ?? {});
    // A launch or a landing can outlast the time for which Bun lets a connection stay quiet.
    if (!route.mediaType) server?.timeout(request, 0);
    const output = await invoke(route, input, orchestrator);
    if (output instanceof Response) return output;
    const init = {
      status: route.status,
      headers: { ...API_HEADERS, ...pagingHeaders(route, request, output) },
    };
    return output === undefined ? new Response(null, init) : Response.json(output, init);
  };
}

/** The Host, Origin and size checks, the request log and the error shape hold for all that is mounted on it. */
export function createApp(orchestrator: Orchestrator) {
  const { settings, log } = orchestrator;
  const arrivals = new WeakMap<Request, number>();

  // Only the path is logged: a query, a header or a body may hold a secret.
  const summaryOf = (request: Request): Record<string, unknown> => ({
    method: request.method,
    path: URL.parse(request.url)?.pathname,
    ms: Math.round(performance.now() - (arrivals.get(request) ?? performance.now())),
  });
  const logRequest = (request: Request, status: number, failure?: string): void =>
    log(status < 500 ? "info" : "error", "request", { ...summaryOf(request), status, failure });

  const app = new Elysia({ serve: { maxRequestBodySize: BACKSTOP_BYTES } })
    .onRequest(({ request }) => {
      arrivals.set(request, performance.now());
      checkAddress(request, settings);
      checkBodySize(Number(request.headers.get("content-length")));
    })
    .onError(({ request, code, error }) => {
      const failure = failureOf(code === "NOT_FOUND" ? unknownRoute(request, settings.token) : error);
      const cause = failure.status < 500 ? failure.code : failure.message;
      // Reading a body fails when its sender hangs up, which is no fault of the server's.
      if (request.signal.aborted && error instanceof DOMException) log("info", "request_abandoned", summaryOf(request));
      else logRequest(request, failure.status, cause);
      return failureResponse(failure);
    })
    .onAfterHandle(({ request, responseValue, path }) => {
      const status = responseValue instanceof Response ? responseValue.status : 200;
      if (path !== "/health") logRequest(request, status);
    });

  for (const route of ROUTES) app.route(route.method, route.path, handlerOf(route, orchestrator), { parse: "none" });
  return app.use(dashboard(orchestrator));
}

/** Without the token, a caller does not even learn which routes exist. */
function unknownRoute(request: Request, token: string): unknown {
  try {
    checkBearer(request, token);
  } catch (denial) {
    return denial;
  }
  const asked = quote(`${request.method} ${URL.parse(request.url)?.pathname}`);
  return new Refusal("not_found", `There is no route ${asked}. They are listed at /api/openapi.json.`);
}
