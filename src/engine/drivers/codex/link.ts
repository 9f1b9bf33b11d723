import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { readText } from "../../../host/files.ts";
import { start } from "../../../host/program.ts";
import { messageOf } from "../../../host/refusal.ts";
import { startAgent } from "../relay/agent-process.ts";
import { type Deed, type Listener, LOST_CONVERSATION, type OpenLink } from "../relay/link.ts";
import type { Setting } from "../relay/orders.ts";
import { type Connection, connect, type Incoming } from "./connection.ts";
import { codexHome } from "./index.ts";
import { failureOf, type Item, stepAtEnd, stepAtStart, type TurnError, textOf } from "./items.ts";

interface Notice {
  threadId?: string;
  item?: Item;
  turn?: { id: string; error?: TurnError | null };
  willRetry?: boolean;
  tokenUsage?: { last: { inputTokens: number }; modelContextWindow: number | null };
  rateLimits?: Record<"primary" | "secondary", { usedPercent: number; resetsAt: number | null } | null>;
  command?: string;
}

/** Marks our own prompts, to tell them from those that a person types. */
const OURS = "cosaw-";
const REOPEN_MS = 1000;
const DEEDS: Record<string, Deed> = {
  "item/commandExecution/requestApproval": "command",
  "item/fileChange/requestApproval": "edit",
};

/** Overrides, so that no file of the user's is needed or changed. TOML writes a string as JSON does. */
function overrides({ root, worktree, isTrusted }: Setting): string[] {
  // With no word on trust, Codex would save its own in the user's config.
  const projects = [root, worktree].map(
    (path) => `${JSON.stringify(path)}={trust_level="${isTrusted ? "trusted" : "untrusted"}"}`,
  );
  const settings = [`projects={${projects.join()}}`, "check_for_update_on_startup=false"];
  return settings.flatMap((each) => ["-c", each]);
}

function threadOptions({ worktree: cwd, model, server: [command, ...args] }: Setting, listener: Listener): object {
  const cosaw = {
    ...{ command, args, required: true, tool_timeout_sec: 3600, default_tools_approval_mode: "approve" },
    // It inherits no variable that is not named, and the default model is not told of deferred tools.
    ...{ env_vars: Object.keys(process.env), omit_tools_from: ["deferred"] },
  };
  // Codex's own sandbox cannot commit in a linked worktree, and COSAW has one for all agents.
  const approvalPolicy = listener.allows("command") && listener.allows("edit") ? "never" : "untrusted";
  return { cwd, model, approvalPolicy, sandbox: "danger-full-access", config: { "mcp_servers.cosaw": cosaw } };
}

/** Follows one thread. */
class Thread {
  id?: string;
  turn?: string;
  compacted?: () => void;
  private lastMessage = "";
  private resetsAt?: number;
  private isAsking = false;

  constructor(
    private readonly listener: Listener,
    private readonly onFirstPrompt: () => void,
  ) {}

  private onRequest({ id, method = "" }: Incoming, { command }: Notice, connection: Connection): void {
    const deed = DEEDS[method];
    const isAllowed = deed && this.listener.allows(deed);
    if (isAllowed !== undefined) {
      connection.send({ id, result: { decision: isAllowed ? "accept" : "decline" } });
      return;
    }
    this.isAsking = true;
    this.listener.dialog(
      deed ? `It asks for permission to ${command ? `run ${command}` : "edit files"}.` : "It shows a dialog.",
    );
  }

  private onItem(item: Item): void {
    const { listener } = this;
    if (item.type === "userMessage") {
      if (item.clientId?.startsWith(OURS)) listener.holds();
      else listener.typed(textOf(item.content));
      this.onFirstPrompt();
    }
    const step = this.compacted ? undefined : stepAtEnd(item);
    if (step) listener.step(step);
    if (step?.kind === "words") this.lastMessage = step.text;
    if (step?.kind === "result") listener.toolEnded();
  }

  private onTurnEnd(error: TurnError | null | undefined): void {
    const { lastMessage: message, compacted } = this;
    [this.turn, this.lastMessage, this.compacted] = [undefined, "", undefined];
    if (compacted) compacted();
    else this.listener.turnEnded({ message, failure: error ? failureOf(error, this.resetsAt) : undefined });
  }

  take(message: Incoming, connection: Connection): void {
    const { listener } = this;
    const notice = (message.params ?? {}) as Notice;
    const { threadId, item, turn, tokenUsage, rateLimits } = notice;
    if (message.id !== undefined) {
      this.onRequest(message, notice, connection);
      return;
    }
    // A subagent has a thread of its own.
    if (threadId !== undefined && threadId !== this.id) return;
    const begun = message.method === "item/started" && item && stepAtStart(item);
    if (begun) listener.step(begun);
    if (message.method === "item/completed" && item) this.onItem(item);
    if (message.method === "turn/started") this.turn = turn?.id;
    if (message.method === "turn/completed") this.onTurnEnd(turn?.error);
    if (message.method === "error" && notice.willRetry) listener.retrying();
    if (message.method === "serverRequest/resolved" && this.isAsking) {
      this.isAsking = false;
      listener.dialog();
    }
    if (tokenUsage) listener.usage({ tokens: tokenUsage.last.inputTokens, window: tokenUsage.modelContextWindow ?? 0 });
    if (!rateLimits) return;
    const spent = [rateLimits.primary, rateLimits.secondary].flatMap(
      (limit) => (limit && limit.usedPercent >= 100 && limit.resetsAt) || [],
    );
    this.resetsAt = spent.length > 0 ? Math.max(...spent) * 1000 : undefined;
  }
}

export const openCodex: OpenLink = async ({ setting, listener }) => {
  const { program, args, resume } = setting;
  // Under /tmp, since a socket's path must be short.
  const folder = mkdtempSync("/tmp/cosaw-codex-");
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const address = `unix://${join(folder, "socket")}`;
  const flags = [...overrides(setting), ...args];
  const { child, whileAlive } = startAgent([...program, "app-server", "--listen", address, ...flags], process.env);

  let view: Bun.Subprocess | undefined;
  /** A thread can be joined only once it has begun. A person who quits the view gets it back. */
  function show(): void {
    if (view || child.exitCode !== null) return;
    const command = [...program, "resume", thread.id ?? "", "--remote", address, "--no-alt-screen", ...flags];
    // It saves notes of its own in the config, so it gets a copy.
    writeFileSync(join(folder, "config.toml"), readText(join(codexHome(process.env), "config.toml")) ?? "");
    view = start(command, {
      env: { ...process.env, CODEX_HOME: folder },
      stdin: "inherit",
      stdout: "inherit",
      stderr: "inherit",
    });
    void view.exited
      .then(() => Bun.sleep(REOPEN_MS))
      .then(() => {
        view = undefined;
        show();
      });
  }
  process.on("SIGINT", () => {});

  const thread = new Thread(listener, show);
  const connection: Connection = await whileAlive(
    connect(join(folder, "socket"), (message) => thread.take(message, connection)),
  );
  const ask = <Result>(method: string, params: object): Promise<Result> =>
    whileAlive(connection.request<Result>(method, params));
  await ask("initialize", { clientInfo: { name: "cosaw", version: "1" } });
  connection.send({ method: "initialized" });
  type Opened = { thread: { id: string; turns?: { items: Item[] }[] } };
  const options = threadOptions(setting, listener);
  const lost = (error: unknown): Promise<never> =>
    Promise.reject(new Error(`${LOST_CONVERSATION}: ${messageOf(error)}`, { cause: error }));
  const opened = await (resume
    ? ask<Opened>("thread/resume", { ...options, threadId: resume }).catch(lost)
    : ask<Opened>("thread/start", options));
  const threadId = opened.thread.id;
  thread.id = threadId;
  if (resume) show();
  // Its interface would otherwise send a message to the model again, to have the thread named.
  else await ask("thread/name/set", { threadId, name: basename(setting.worktree) }).catch(() => {});

  const input = (text: string): object => ({
    threadId,
    clientUserMessageId: OURS + crypto.randomUUID(),
    input: [{ type: "text", text }],
  });
  const items = (opened.thread.turns ?? []).flatMap((turn) => turn.items);
  return {
    conversation: threadId,
    history: items.filter(({ type }) => type === "userMessage").map(({ content }) => textOf(content)),
    prompt(text) {
      connection.request("turn/start", input(text)).catch((error) => {
        listener.turnEnded({ message: "", failure: { failure: "other", message: messageOf(error) } });
      });
    },
    steer: (text) =>
      connection.request("turn/steer", { ...input(text), expectedTurnId: thread.turn }).then(
        () => true,
        () => false,
      ),
    async compact() {
      const { promise, resolve } = Promise.withResolvers<void>();
      thread.compacted = resolve;
      try {
        await ask("thread/compact/start", { threadId });
        await whileAlive(promise);
      } finally {
        thread.compacted = undefined;
      }
    },
    exited: child.exited.finally(() => view?.kill()),
    close: () => child.kill(),
  };
};
