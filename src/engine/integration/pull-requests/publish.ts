import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../../../host/program.ts";
import { messageOf } from "../../../host/refusal.ts";
import { integrationBranch } from "../../model/branches.ts";
import type { Gated, WorkflowRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { NETWORK_TIMEOUT_MS, pushRemoteOf, remoteOf } from "../destinations/upstream.ts";
import { withoutSecrets } from "../portable/scrub.ts";
import { NeedsPerson } from "../queue/commit.ts";
import { addressOfPullRequest, addressOfRemote, forgeAt } from "./address.ts";
import { reportFor, templateAt, withReport } from "./body.ts";
import { ForgeError } from "./forge.ts";

const LONGEST_TITLE = 200;
const PULL_REQUEST_URL = /https?:\/\/\S+\/pull\/\d+/;

interface Proposal {
  record: WorkflowRecord;
  title: string;
  report: string;
  template: string;
}

/** A remote that is a path names no repo, so gh is left to choose one. */
async function publishWhereGhChooses(
  { store, env }: Runtime,
  { record, title, report, template }: Proposal,
  signal?: AbortSignal,
): Promise<string> {
  const options = {
    cwd: store.repo.root,
    env: { ...env, GH_PROMPT_DISABLED: "1" },
    timeoutMs: NETWORK_TIMEOUT_MS,
    signal,
  };
  const gh = (...args: string[]) =>
    run(["gh", "pr", ...args], options).catch((error) => ({ code: 1, stdout: "", stderr: messageOf(error) }));
  const { pr_url: known, target, id } = record;
  const isOpen = known && !/"(MERGED|CLOSED)"/.test((await gh("view", known, "--json", "state")).stdout);
  const words = isOpen
    ? ["edit", known]
    : ["create", "--base", target, "--head", integrationBranch(id), "--title", title];
  const { code, stdout, stderr } = await gh(...words, "--body", withReport(template, report));
  // For one that was opened just before a crash, gh's complaint may hold its address.
  const url = isOpen && code === 0 ? known : (stdout + stderr).match(PULL_REQUEST_URL)?.[0];
  if (url && (code === 0 || /already exists/.test(stderr))) return url;
  throw new ForgeError(stderr.trim().split("\n")[0] || "gh named no pull request");
}

async function openOrUpdate(runtime: Runtime, proposal: Proposal, signal?: AbortSignal): Promise<string> {
  const { git } = runtime;
  const { record, title, report, template } = proposal;
  const { target, id } = record;
  const base = await addressOfRemote(runtime, await remoteOf(git, target));
  const head = await addressOfRemote(runtime, await pushRemoteOf(git, target));
  if (!base || !head) return publishWhereGhChooses(runtime, proposal, signal);

  const known = addressOfPullRequest(record.pr_url);
  const earlier = known && (await forgeAt(runtime, known, signal).get(known.number));
  // A round of fixes ends with its pull request, as the next look will find.
  if (earlier && earlier.state !== "open" && record.pull?.is_behind) return earlier.url;
  // Feedback may come after it was merged or closed, and then needs a new one.
  const isOpen = known && earlier?.state === "open";
  const forge = forgeAt(runtime, isOpen ? known : base, signal);
  const request = {
    base: target,
    head: `${head.repo.split("/")[0]}:${integrationBranch(id)}`,
    title,
    body: withReport(template, report),
  };
  const pull = isOpen ? earlier : await forge.open(request);
  const body = withReport(pull.body, report);
  if (body !== pull.body) await forge.describe(pull.number, body);
  return pull.url;
}

/** Opens the branch's pull request, or brings that up to date. Returns its address. */
export async function publish(runtime: Runtime, { notes = [], onto }: Gated, signal?: AbortSignal): Promise<string> {
  const record = runtime.store.read();
  const title = (await withoutSecrets(runtime))(record.purpose).replace(/\s+/g, " ").slice(0, LONGEST_TITLE);
  const proposal = {
    record,
    title,
    report: await reportFor(runtime, record, notes),
    template: await templateAt(runtime, onto),
  };
  for (let attempt = 0; ; attempt++) {
    try {
      return await openOrUpdate(runtime, proposal, signal);
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error;
      const isOutage = (error.status ?? 0) >= 500;
      const waitMs = isOutage ? 1000 * 2 ** attempt : (error.retryAt ?? Infinity) - Date.now();
      if (waitMs > NETWORK_TIMEOUT_MS) {
        const remedy = error.retryAt
          ? `Wait until ${new Date(error.retryAt).toISOString()}`
          : isOutage
            ? "Wait until GitHub answers again"
            : "Put that right (gh auth status)";
        throw new NeedsPerson(`The branch is pushed, but gh failed on its pull request: ${error.message} ${remedy}`);
      }
      await sleep(Math.max(waitMs, 1000), undefined, { signal });
    }
  }
}
