import { join } from "node:path";
import { writeFiles } from "../scratch.ts";
import { operation } from "./description.ts";

const REPO = "/repos/{owner}/{repo}";
/** Small, so that a few comments take several pages. */
const PAGE = 2;
const LONG_AGO = "2026-01-01T00:00:00Z";

/**
 * GitHub for acme/shop, backed by a bare repo, on a Unix socket to which the real gh sends all of its requests.
 * `ci` says how a check comes out on a commit, on its first or a later run.
 */
export async function startGitHub(box, ci: (commit: string, attempt: number) => Promise<string>) {
  const remotes = { acme: join(box.home, "acme.git"), me: join(box.home, "me.git") };
  for (const [owner, path] of Object.entries(remotes)) {
    await box.git("clone", "-q", "--bare", ".", path);
    await box.git("config", `url.${path}.insteadOf`, `https://github.com/${owner}/shop.git`);
  }
  const state = { pulls: [], onCode: [], talk: [], runs: [], requests: [], faults: [], limitedUntil: 0, ids: 100 };
  const tipOf = ({ head }) => box.gitIn(remotes[head.split(":")[0]], "rev-parse", head.split(":")[1]);

  async function shown(pull, whole = true) {
    const sha = await tipOf(pull);
    await box.gitIn(remotes.acme, "fetch", "-q", remotes[pull.head.split(":")[0]], pull.head.split(":")[1]);
    const mergeable = await box.gitIn(remotes.acme, "merge-tree", "--write-tree", "main", sha).then(
      () => true,
      () => false,
    );
    const { number, body, merged_at = null, state: standing = "open" } = pull;
    const html_url = `https://github.com/acme/shop/pull/${number}`;
    return { number, body, merged_at, state: standing, html_url, head: { sha }, ...(whole && { mergeable }) };
  }
  async function runOn(commit, attempt) {
    const run = {
      id: state.ids++,
      head_sha: commit,
      name: "test",
      status: "completed",
      app: { slug: "github-actions" },
    };
    state.runs.push({ ...run, conclusion: await ci(commit, attempt) });
  }
  function comment(list, login, body, more = {}) {
    const id = state.ids++;
    list.push({
      id,
      user: { login },
      body,
      author_association: "MEMBER",
      created_at: LONG_AGO,
      html_url: `https://github.com/acme/shop/pull/1#c${id}`,
      ...more,
    });
    return list.at(-1);
  }

  const routes = {
    "GET /pulls": async (_, query) => [
      200,
      await Promise.all(
        state.pulls.filter((pull) => pull.head === query.get("head") && !pull.state).map((pull) => shown(pull, false)),
      ),
    ],
    "POST /pulls": async (_, __, body) => [
      201,
      await shown(state.pulls[state.pulls.push({ ...body, number: state.pulls.length + 1 }) - 1]),
    ],
    "GET /pulls/{pull_number}": async ([number]) => [200, await shown(state.pulls[number - 1])],
    "PATCH /pulls/{pull_number}": async ([number], _, body) => [
      200,
      await shown(Object.assign(state.pulls[number - 1], body)),
    ],
    "GET /pulls/{pull_number}/reviews": () => [200, []],
    "GET /pulls/{pull_number}/comments": () => [200, state.onCode],
    "GET /issues/{issue_number}/comments": () => [200, state.talk],
    "POST /issues/{issue_number}/comments": (_, __, { body }) => [201, comment(state.talk, "writer", body)],
    "POST /pulls/{pull_number}/comments/{comment_id}/replies": ([, id], _, { body }) => [
      201,
      comment(state.onCode, "writer", body, { in_reply_to_id: Number(id) }),
    ],
    "GET /collaborators/{username}/permission": ([login]) => [
      200,
      { permission: login === "writer" ? "write" : "read" },
    ],
    "GET /commits/{ref}/status": () => [200, {}],
    async "GET /commits/{ref}/check-runs"([commit]) {
      const latest = () => state.runs.findLast(({ head_sha }) => head_sha === commit);
      if (!latest()) await runOn(commit, 1);
      return [200, { total_count: 1, check_runs: [latest()] }];
    },
    async "POST /actions/jobs/{job_id}/rerun"([id]) {
      await runOn(state.runs.find((run) => run.id === Number(id)).head_sha, 2);
      return [201, {}];
    },
    "GET /actions/jobs/{job_id}/logs": () => [302],
  };

  async function answer(request: Request) {
    const { pathname, searchParams: query } = new URL(request.url);
    if (pathname === "/log")
      return new Response(
        `${LONG_AGO} \x1b[31mlint is missing\x1b[0m\n${LONG_AGO} ##[error]Exit code 1\n${LONG_AGO} Cleaning up`,
      );
    if (Date.now() < state.limitedUntil) {
      const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(state.limitedUntil / 1000) };
      return Response.json({ message: "API rate limit exceeded" }, { status: 403, headers });
    }
    for (const [route, handle] of Object.entries(routes)) {
      const [method, path] = route.split(" ");
      const found =
        method === request.method && pathname.match(`^/repos/acme/shop${path.replace(/\{\w+\}/g, "([^/]+)")}$`);
      if (!found) continue;
      const { checkRequest, reply } = operation(method, REPO + path);
      const body = method === "GET" ? undefined : await request.json();
      checkRequest(query, body);
      const [status, fields] = await handle(found.slice(1), query, body);
      const page = Number(query.get("page") ?? 1);
      const hasMore = Array.isArray(fields) && fields.length > page * PAGE;
      const json = reply(status, Array.isArray(fields) ? fields.slice((page - 1) * PAGE, page * PAGE) : fields);
      if (status === 302) return Response.redirect("https://logs.github.test/log");
      const etag = `"${Bun.hash(JSON.stringify([json, hasMore]))}"`;
      if (request.headers.get("if-none-match") === etag) return new Response(null, { status: 304, headers: { etag } });
      const link = hasMore && `<https://api.github.com${pathname}?page=${page + 1}>; rel="next"`;
      return Response.json(json, { status, headers: { etag, ...(link && { link }) } });
    }
    throw new Error(`Nothing answers ${request.method} ${pathname}`);
  }

  const unix = join(box.home, "github.sock");
  const server = Bun.serve({
    unix,
    async fetch(request) {
      const response = await answer(request).catch(
        (error) => new Response(String(state.faults.push(error.message)), { status: 500 }),
      );
      state.requests.push({ method: request.method, url: request.url, status: response.status });
      return response;
    },
  });
  writeFiles(box.home, { ".config/gh/config.yml": `version: "1"\nhttp_unix_socket: ${unix}\n` });
  Object.assign(box.env, {
    GH_TOKEN: "made-up",
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_TELEMETRY: "false",
    DO_NOT_TRACK: "1",
    GH_REPO: "somebody/else",
  });
  // To try another release of gh than the distribution's.
  if (process.env.COSAW_TEST_GH_FOLDER) box.env.PATH = `${process.env.COSAW_TEST_GH_FOLDER}:${box.env.PATH}`;
  return { state, remotes, comment, tipOf, [Symbol.asyncDispose]: () => server.stop(true) };
}
