import type { Failure, Step } from "../relay/link.ts";

/** Pure: what Codex's items and errors mean. */

export interface Item {
  type: string;
  text?: string;
  content?: { text?: string }[];
  clientId?: string | null;
  command?: string;
  aggregatedOutput?: string | null;
  status?: string;
  changes?: { path: string; diff: string }[];
  tool?: string;
  arguments?: unknown;
  result?: { content?: { text?: string }[] } | null;
  error?: { message: string } | null;
}

export interface TurnError {
  message: string;
  codexErrorInfo?: string | Record<string, { httpStatusCode?: number | null }> | null;
}

export function textOf(content: readonly { text?: string }[] = []): string {
  return content.map(({ text = "" }) => text).join("\n");
}

export function stepAtStart({ type, command, changes = [], tool, arguments: input }: Item): Step | undefined {
  if (type === "commandExecution") return { kind: "command", text: command ?? "" };
  if (type === "fileChange")
    return { kind: "edit", text: changes.map(({ path, diff }) => `${path}\n${diff}`).join("\n") };
  return tool ? { kind: "tool", text: `${tool} ${JSON.stringify(input ?? {})}` } : undefined;
}

export function stepAtEnd(item: Item): Step | undefined {
  if (item.type === "agentMessage") return { kind: "words", text: item.text ?? "" };
  if (!stepAtStart(item)) return undefined;
  const text = item.aggregatedOutput ?? item.error?.message ?? textOf(item.result?.content);
  return { kind: "result", text, status: item.status === "completed" ? undefined : "failed" };
}

export function failureOf({ message, codexErrorInfo: info }: TurnError, resetsAt: number | undefined): Failure {
  const [name = "", status] =
    typeof info === "string"
      ? [info]
      : Object.entries(info ?? {}).flatMap(([key, { httpStatusCode }]) => [key, httpStatusCode]);
  if (/(usage|Spend)LimitExceeded/.test(String(name))) return { failure: "usage_limit", message, resetsAt };
  if (name === "unauthorized" || status === 401 || /^Missing environment variable/.test(message))
    return { failure: "login", message };
  const isPassing = /rateLimit|Overloaded|Unavailable|internalServer|Connection|Stream/.test(String(name));
  return { failure: isPassing || status === 429 || Number(status) >= 500 ? "busy" : "other", message };
}
