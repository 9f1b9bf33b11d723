import { jsonLog } from "../../../src/orchestrator/log.ts";
import { startServing } from "../../../src/orchestrator/serve.ts";
import { readSettings } from "../../../src/orchestrator/settings.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** A client of an orchestrator's API. */
export function apiClient(url: string, token: string) {
  const raw = (path: string, init: RequestInit = {}) =>
    fetch(url + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });
  const send = async (method: string, path: string, body?: unknown, headers: object = {}) => {
    const response = await raw(path, {
      method,
      headers: { "content-type": "application/json", ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
  };
  return {
    url,
    token,
    raw,
    send,
    get: (path: string) => send("GET", path),
    post: (path: string, body?: unknown, headers?: object) => send("POST", path, body, headers),
    report: (workflow: { id: string }, tasks: object[] = []) =>
      send("POST", `/api/workflows/${workflow.id}/report`, { workflow, tasks }),
  };
}

/** An orchestrator in this process, on a free loopback port, with a throwaway home. */
export async function serveApi(overrides: Record<string, string> = {}) {
  const home = scratchFolder("home");
  const settings = readSettings({
    PATH: process.env.PATH,
    HOME: home,
    TMUX_TMPDIR: home,
    COSAW_TMUX_SOCKET: "cosaw-test",
    COSAW_AUTO_INDEX: "off",
    COSAW_PORT: "0",
    ...overrides,
  });
  const logLines: string[] = [];
  const log = jsonLog([settings.token], (line) => logLines.push(line));
  const serving = await startServing(settings, log);
  return { ...serving, ...apiClient(serving.url, settings.token), settings, logLines };
}
