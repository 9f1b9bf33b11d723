import { type Context, Elysia, NotFoundError } from "elysia";
import { NO_ACTS } from "../../host/advice.ts";
import { Refusal } from "../../host/refusal.ts";
import { failureOf } from "../http/failure.ts";
import { readBodyText } from "../http/input.ts";
import type { Orchestrator } from "../orchestrator.ts";
import { ACTIONS, type Action, type Outcome } from "./actions.ts";
import { assetResponse } from "./assets.ts";
import { DETAILS } from "./details.ts";
import { Form } from "./form.ts";
import { Streams } from "./live/streams.ts";
import { allNeeds } from "./needs.ts";
import { failureDocument, signInDocument } from "./pages/errors.tsx";
import { openPage, PAGES, pageDocument } from "./pages/index.tsx";
import { Notice } from "./parts/controls.tsx";
import { documentResponse, fragmentResponse, redirect } from "./responses.ts";
import { SignIn, TOKEN_PARAMETER } from "./sign-in.ts";
import { ownAddress } from "./text/paths.ts";

type Handler = (context: Context, visitor: string) => Promise<Response>;

const WRONG_TOKEN = "That token is not this orchestrator's.";

function isFromHtmx({ headers }: Request): boolean {
  return headers.has("hx-request");
}

function outcomeResponse(request: Request, outcome: Outcome): Response {
  if (!isFromHtmx(request)) return redirect("goTo" in outcome ? outcome.goTo : "/");
  if ("goTo" in outcome) return fragmentResponse("", { "hx-redirect": outcome.goTo, "cosaw-done": "true" });
  return fragmentResponse(Notice({ kind: "done", text: outcome.said }), { "cosaw-done": outcome.version ?? "true" });
}

function failureResponse(request: Request, error: unknown): Response {
  // The pages have a control for each act, so a browser is told of no command or route.
  const { status, message } = failureOf(error, NO_ACTS);
  if (request.method === "GET" || !isFromHtmx(request)) {
    return documentResponse(failureDocument(status, message), status);
  }
  // A refusal is a form's ordinary answer. An error status would have the browser log it as a fault.
  return fragmentResponse(Notice({ kind: "refused", text: message }));
}

/** The pages, their streams, their forms' actions and their assets. */
export function dashboard(orchestrator: Orchestrator) {
  const signIn = new SignIn(orchestrator.settings.token);
  // Tests shorten the pulse, so as not to wait a real minute.
  const streams = new Streams(orchestrator.feed, Number(orchestrator.settings.env.COSAW_PULSE_MS) || undefined);

  function exchange(request: Request, token: string, destination: string): Response {
    if (!signIn.accepts(token)) return documentResponse(signInDocument(destination, WRONG_TOKEN), 401);
    return redirect(destination, { "set-cookie": signIn.begin(request) });
  }

  function guarded(handler: Handler): (context: Context) => Promise<Response> {
    return async (context) => {
      const { request, server } = context;
      const { pathname, searchParams } = new URL(request.url);
      const token = searchParams.get(TOKEN_PARAMETER);
      // The redirect takes the token out of the address bar.
      searchParams.delete(TOKEN_PARAMETER);
      const destination = ownAddress(request.method === "GET" ? `${pathname}?${searchParams}` : "/");
      if (token !== null) return exchange(request, token, destination);
      const visitor = signIn.visitorOf(request);
      if (!visitor) return documentResponse(signInDocument(destination), 401);
      // A launch or a landing can outlast the time for which Bun lets a connection stay quiet.
      server?.timeout(request, 0);
      return handler(context, visitor).catch((error: unknown) => {
        const { status, message } = failureOf(error);
        if (status === 500) orchestrator.log("error", "dashboard", { path: pathname, failure: message });
        return failureResponse(request, error);
      });
    };
  }

  function perform(action: Action): Handler {
    return async ({ request, params }) => {
      const outcome = await action(orchestrator, params, new Form(await readBodyText(request)));
      streams.redraw();
      return outcomeResponse(request, outcome);
    };
  }

  async function signInByForm({ request }: Context): Promise<Response> {
    const form = new Form(await readBodyText(request));
    const offered = form.line(TOKEN_PARAMETER) ?? "";
    // People paste the whole link as readily as its token.
    const token = URL.parse(offered)?.searchParams.get(TOKEN_PARAMETER) ?? offered;
    return exchange(request, token, ownAddress(form.line("next")));
  }

  function signOut({ request }: Context): Response {
    streams.endAllOf(signIn.visitorOf(request));
    return redirect("/", { "set-cookie": signIn.end(request) });
  }

  const noSuchPage = guarded(async () => {
    throw new Refusal("not_found", "There is no page at this address.");
  });

  const app = new Elysia()
    .get("/assets/:name", ({ params }) => assetResponse(params.name))
    .get("/sign-in", ({ request }) =>
      signIn.visitorOf(request) ? redirect("/") : documentResponse(signInDocument("/")),
    )
    .post("/sign-in", signInByForm, { parse: "none" })
    .post("/sign-out", signOut)
    .get("/*", (context) => {
      if (/^\/api(\/|$)/.test(context.path)) throw new NotFoundError();
      return noSuchPage(context);
    });

  for (const [path, detail] of Object.entries(DETAILS)) {
    app.get(
      path,
      guarded(({ params, query }) => detail(orchestrator, { ...query, ...params })),
    );
  }
  for (const [path, source] of Object.entries(PAGES)) {
    const open = ({ params, query }: Context) => openPage(source, orchestrator, { ...query, ...params });
    const show: Handler = async (context) => {
      const { pathname, search } = new URL(context.request.url);
      return documentResponse(
        await pageDocument(await open(context), `/live${pathname}${search}`, allNeeds(orchestrator).length),
      );
    };
    const stream: Handler = async (context, visitor) =>
      streams.respond(context.request.url, await open(context), visitor);
    app.get(path, guarded(show)).get(`/live${path}`, guarded(stream));
  }
  for (const [path, action] of Object.entries(ACTIONS)) app.post(path, guarded(perform(action)), { parse: "none" });
  return app;
}
