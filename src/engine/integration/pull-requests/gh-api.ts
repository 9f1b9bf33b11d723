import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { type Environment, run } from "../../../host/program.ts";
import { messageOf } from "../../../host/refusal.ts";
import { shortHash } from "../../store/owner.ts";
import { ForgeError } from "./forge.ts";

/** GitHub's REST API through `gh api`, which holds the login. */

const TIMEOUT_MS = 60_000;
const PAGE = 100;
const MOST_PAGES = 50;
/** What GitHub asks for when a secondary limit names no time. */
const USUAL_WAIT_MS = 60_000;

interface Answer {
  status: number;
  headers: Record<string, string>;
  text: string;
}

function parseAnswer(output: string): Answer | undefined {
  const [, status, lines = "", text = ""] = output.match(/^HTTP\/\S+ (\d+)[^\n]*\n(.*?)\r\n\r\n(.*)$/s) ?? [];
  const pairs = lines.split(/\r?\n/).map((line) => line.split(/: (.*)/));
  const headers = Object.fromEntries(pairs.map(([name = "", value = ""]) => [name.toLowerCase(), value]));
  return status ? { status: Number(status), headers, text } : undefined;
}

function endOfLimit({ status, headers, text }: Answer): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  if (headers["retry-after"]) return Date.now() + Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") return Number(headers["x-ratelimit-reset"]) * 1000;
  return status === 429 || /rate limit/i.test(text) ? Date.now() + USUAL_WAIT_MS : undefined;
}

export class GhApi {
  constructor(
    private readonly host: string,
    private readonly env: Environment,
    /** A folder for earlier answers. Asking whether one has changed costs nothing of the rate limit. */
    private readonly cache: string,
    private readonly signal?: AbortSignal,
  ) {}

  private async ask(path: string, flags: string[], input?: string): Promise<Answer> {
    const env = {
      ...this.env,
      GH_PROMPT_DISABLED: "1",
      NO_COLOR: "1",
      GH_FORCE_TTY: undefined,
      CLICOLOR_FORCE: undefined,
    };
    const command = ["gh", "api", "--hostname", this.host, "--include", ...flags, path];
    const { stdout, stderr } = await run(command, { env, input, timeoutMs: TIMEOUT_MS, signal: this.signal }).catch(
      (error) => ({
        stdout: "",
        stderr: messageOf(error),
      }),
    );
    const answer = parseAnswer(stdout);
    const problem = stderr.trim().split("\n")[0] || "gh gave no answer";
    if (!answer) throw new ForgeError(problem);
    if (answer.status >= 400) throw new ForgeError(problem, answer.status, endOfLimit(answer));
    // A gh that guards terminals keeps back text with escape sequences, as a job's log has.
    const flag = "--allow-escape-sequences";
    return stderr.includes(flag) && !flags.includes(flag) ? this.ask(path, [...flags, flag], input) : answer;
  }

  private async cached(path: string): Promise<Answer> {
    const file = join(this.cache, `${shortHash(this.host + path)}.json`);
    const known = readJsonIfWhole<Answer>(file);
    const answer = await this.ask(path, known ? ["--header", `If-None-Match: ${known.headers.etag}`] : []);
    if (answer.status === 304 && known) return known;
    const { etag, link = "" } = answer.headers;
    if (etag) writeJson(file, { ...answer, headers: { etag, link } });
    return answer;
  }

  async get<T>(path: string): Promise<T> {
    return JSON.parse((await this.cached(path)).text) as T;
  }

  async text(path: string): Promise<string> {
    return (await this.ask(path, [])).text;
  }

  /** `field` names the list, where a page is an object. */
  async list<T>(path: string, field?: string): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const { text, headers } = await this.cached(`${path}?per_page=${PAGE}&page=${page}`);
      const items = (field ? JSON.parse(text)[field] : JSON.parse(text)) as T[];
      all.push(...items);
      // A full page that has not changed would not tell of a new one behind it.
      if (items.length < PAGE && !headers.link?.includes('rel="next"')) break;
    }
    return all;
  }

  async send<T>(method: "POST" | "PATCH", path: string, body: object): Promise<T> {
    const { text } = await this.ask(path, ["--method", method, "--input", "-"], JSON.stringify(body));
    return JSON.parse(text || "{}") as T;
  }
}
