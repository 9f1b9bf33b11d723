import { appendLine, readLines } from "../../host/json-lines.ts";
import { allows } from "../../host/sandbox/addresses.ts";
import { describeRefusedHost } from "../contract/sandbox.ts";
import type { WorkflowStore } from "./workflow-store.ts";

const FILE = "refused-hosts.jsonl";
/** A program that tries host after host must not fill the record. */
const MOST = 50;
const LONGEST_HOST = 260;

/** Without those that have been allowed since. */
export function refusedHosts(store: WorkflowStore): string[] {
  const refused = new Set(readLines<{ host: string }>(store.localPath(FILE)).records.map(({ host }) => host));
  const rules = store.read().config.sandbox?.network ?? [];
  return [...refused].filter((rule) => {
    const [, host = "", port = "443"] = rule.match(/^(.*?)(?::(\d+))?$/) ?? [];
    return !allows(rules, { host, port: Number(port) });
  });
}

/** `session` is the name of the checkout from which it was tried. */
export function noteRefusedHost(store: WorkflowStore, session: string, host: string): void {
  const known = refusedHosts(store);
  if (known.includes(host) || known.length >= MOST || host.length > LONGEST_HOST) return;
  appendLine(store.localPath(FILE), { host });
  store.log({ type: "host_refused", session, detail: describeRefusedHost(host) });
}
