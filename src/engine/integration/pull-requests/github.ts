import { type Check, type Comment, type Forge, ForgeError, type PullRequest } from "./forge.ts";
import type { GhApi } from "./gh-api.ts";

interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  body: string | null;
  head: { sha: string };
  mergeable?: boolean | null;
}

interface CheckRun {
  id: number;
  name: string;
  status: string;
  conclusion: string | null;
  app: { slug?: string } | null;
  output: { title: string | null; summary: string | null; text: string | null };
}

interface Status {
  id: number;
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

interface Remark {
  id: number;
  user: { login: string } | null;
  author_association?: string;
  body?: string;
  html_url: string;
  created_at?: string;
  submitted_at?: string;
  state?: string;
  in_reply_to_id?: number;
  path?: string;
  line?: number;
  original_line?: number;
  diff_hunk?: string;
}

const ON_CODE = "code-";

function pullRequestOf({ number, html_url, state, merged_at, body, head, mergeable }: Pull): PullRequest {
  const ended = merged_at ? "merged" : "closed";
  return {
    number,
    url: html_url,
    state: state === "open" ? state : ended,
    body: body ?? "",
    head: head.sha,
    hasConflict: mergeable === false,
  };
}

function checkOfRun({ id, name, status, conclusion, app, output }: CheckRun): Check {
  const isFailed = conclusion === "failure" || conclusion === "timed_out";
  // One that was cancelled, or awaits approval, has not passed, and has nothing to mend either.
  const isOver = status === "completed" && ["success", "neutral", "skipped"].includes(conclusion ?? "");
  const summary = [output.title, output.summary, output.text].filter(Boolean).join("\n");
  return {
    id: `run-${id}`,
    name,
    result: isFailed ? "failed" : isOver ? "passed" : "pending",
    isRunning: status === "queued" || status === "in_progress",
    canRerun: app?.slug === "github-actions",
    summary,
  };
}

function checkOfStatus({ id, context, state, description, target_url }: Status): Check {
  const result = ({ success: "passed", pending: "pending" } as const)[state] ?? "failed";
  return {
    id: `status-${id}`,
    name: context,
    result,
    isRunning: false,
    canRerun: false,
    summary: [description, target_url].filter(Boolean).join("\n"),
  };
}

function commentOf(kind: string, remark: Remark): Comment {
  const { id, user, body = "", path, line, original_line, diff_hunk: hunk = "" } = remark;
  return {
    id: kind + id,
    thread: kind + (remark.in_reply_to_id ?? id),
    author: user?.login ?? "ghost",
    isOwner: remark.author_association === "OWNER",
    body,
    at: remark.created_at ?? remark.submitted_at ?? "",
    url: remark.html_url,
    place: path === undefined ? undefined : { path, line: line ?? original_line, hunk },
  };
}

/** For what GitHub may simply not allow or have. A rate limit or an outage is no answer. */
function unlessDenied(error: unknown): undefined {
  const isDenied = error instanceof ForgeError && !error.retryAt && [403, 404, 410, 422].includes(error.status ?? 0);
  if (!isDenied) throw error;
  return undefined;
}

/** `repo` is `owner/name`. Every request names it, so neither gh's default nor GH_REPO can send one elsewhere. */
export function gitHub(api: GhApi, repo: string): Forge {
  const at = (path: string): string => `repos/${repo}/${path}`;
  const job = ({ id }: Check): string => at(`actions/jobs/${id.replace("run-", "")}`);
  return {
    async open(request) {
      const query = new URLSearchParams({ head: request.head, base: request.base, state: "open" });
      const [existing] = JSON.parse(await api.text(at(`pulls?${query}`))) as Pull[];
      return pullRequestOf(existing ?? (await api.send<Pull>("POST", at("pulls"), request)));
    },
    get: async (number) => pullRequestOf(await api.get(at(`pulls/${number}`))),
    describe: async (number, body) => void (await api.send("PATCH", at(`pulls/${number}`), { body })),
    checks: async (commit) => [
      ...(await api.list<CheckRun>(at(`commits/${commit}/check-runs`), "check_runs")).map(checkOfRun),
      ...(await api.list<Status>(at(`commits/${commit}/status`), "statuses")).map(checkOfStatus),
    ],
    rerun: async (check) => (await api.send("POST", `${job(check)}/rerun`, {}).catch(unlessDenied)) !== undefined,
    logOf: async (check) => (check.canRerun ? api.text(`${job(check)}/logs`).catch(unlessDenied) : undefined),
    async comments(number) {
      const reviews = await api.list<Remark>(at(`pulls/${number}/reviews`));
      const all = [
        ...(await api.list<Remark>(at(`pulls/${number}/comments`))).map((each) => commentOf(ON_CODE, each)),
        ...(await api.list<Remark>(at(`issues/${number}/comments`))).map((each) => commentOf("talk-", each)),
        ...reviews
          .filter(({ state }) => state === "CHANGES_REQUESTED" || state === "COMMENTED")
          .map((each) => commentOf("review-", each)),
      ];
      return all.filter(({ body }) => body.trim()).toSorted((a, b) => a.at.localeCompare(b.at));
    },
    async reply(number, thread, body) {
      const path = thread.startsWith(ON_CODE)
        ? `pulls/${number}/comments/${thread.slice(ON_CODE.length)}/replies`
        : `issues/${number}/comments`;
      await api.send("POST", at(path), { body });
    },
    async canWrite(login) {
      const answer = await api
        .get<{ permission: string }>(at(`collaborators/${encodeURIComponent(login)}/permission`))
        .catch(unlessDenied);
      return answer?.permission === "admin" || answer?.permission === "write";
    },
  };
}
