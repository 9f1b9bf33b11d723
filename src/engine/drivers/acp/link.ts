import {
  client,
  ndJsonStream,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "@agentclientprotocol/sdk";
import { messageOf } from "../../../host/refusal.ts";
import { EarlyExit, passEndingsTo, startAgent } from "../relay/agent-process.ts";
import {
  type Deed,
  type Failure,
  type Listener,
  LOST_CONVERSATION,
  NOT_LOGGED_IN,
  type OpenLink,
} from "../relay/link.ts";
import { DIALECTS, failureOf } from "./dialects.ts";
import { Pane } from "./pane.ts";
import { describeCall, Updates } from "./updates.ts";

const DEEDS: Record<string, Deed> = { execute: "command", edit: "edit", delete: "edit", move: "edit" };
/** A title is the tool's name, alone or followed by its arguments or its server. */
const OUR_TOOL = /^(mcp_+)?cosaw_\w+($|\(| \(cosaw MCP Server\)$)/;

async function permit(
  { toolCall, options }: RequestPermissionRequest,
  { listener, updates, pane }: { listener: Listener; updates: Updates; pane: Pane },
): Promise<RequestPermissionResponse> {
  const call = updates.noteCall({ ...toolCall, status: undefined });
  const deed = DEEDS[call.kind ?? ""] ?? "other";
  const isAllowed = (deed === "other" && OUR_TOOL.test(call.title ?? "")) || listener.allows(deed);
  const [allow, reject] = ["allow_once", "reject_once"].map((kind) => options.find((option) => option.kind === kind));
  let chosen = isAllowed ? allow : reject;
  if (isAllowed === undefined) {
    // An option to allow for good could be saved in the user's config.
    const offered = [allow, reject].filter((option) => option !== undefined);
    const question = `It asks for permission: ${describeCall(call).text}`;
    const choice = pane.choose(
      question,
      offered.map(({ name }) => name),
    );
    listener.dialog(question.slice(0, 400));
    chosen = offered[(await choice) ?? -1] ?? reject;
    listener.dialog();
  }
  return { outcome: chosen ? { outcome: "selected", optionId: chosen.optionId } : { outcome: "cancelled" } };
}

export const openAcp: OpenLink = async ({ setting, listener, submit }) => {
  const {
    kind,
    program,
    args,
    resume,
    worktree: cwd,
    server: [command = "", ...serverArgs],
  } = setting;
  const dialect = DIALECTS[kind];
  using _guard = await dialect?.guardStart?.(setting);
  const { child, whileAlive } = startAgent([...program, ...(dialect?.arguments(setting) ?? []), ...args], process.env);
  using _endings = passEndingsTo(child);
  let sessionId = resume ?? "";
  const pane = new Pane({ submit, interrupt: () => void agent.notify("session/cancel", { sessionId }) });
  const updates = new Updates(listener, (step) => pane.show(step));
  const history: string[] = [];
  /** A resumed conversation is replayed, and a compaction is no part of the work. */
  let isInTurn = false;
  let permissions = Promise.resolve<unknown>(undefined);

  const toAgent = new WritableStream<Uint8Array>({
    async write(bytes) {
      await child.stdin.write(bytes);
      await child.stdin.flush();
    },
  });
  const { agent } = client({ name: "cosaw" })
    .onNotification("session/update", ({ params: { update, sessionId: from } }) => {
      if (isInTurn && from === sessionId) updates.take(update);
      else if (update.sessionUpdate === "user_message_chunk" && update.content.type === "text")
        history.push(update.content.text);
    })
    .onRequest("session/request_permission", ({ params }) => {
      // One dialog at a time.
      const answer = permissions.then(() => permit(params, { listener, updates, pane }));
      permissions = answer;
      return answer;
    })
    .connect(ndJsonStream(toAgent, child.stdout));

  const { agentCapabilities } = await whileAlive(
    agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} }),
  );
  const env = Object.entries(process.env).map(([name, value = ""]) => ({ name, value }));
  const place = { cwd, mcpServers: [{ name: "cosaw", command, args: serverArgs, env }] };
  if (resume && !agentCapabilities?.loadSession) throw new Error(`${LOST_CONVERSATION}: this agent loads none.`);
  const open = async (): Promise<void> => {
    if (resume) await agent.request("session/load", { ...place, sessionId });
    else ({ sessionId } = await agent.request("session/new", place));
  };
  await whileAlive(open()).catch((error) => {
    // Last words may quote a whole config, with the words of a login in it.
    const isLoggedOut = !(error instanceof EarlyExit) && failureOf(error).failure === "login";
    const heading = isLoggedOut ? NOT_LOGGED_IN : resume && LOST_CONVERSATION;
    throw new Error([heading, messageOf(error)].filter(Boolean).join(": "), { cause: error });
  });
  pane.greet(kind);

  const say = (text: string) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  async function takeTurn(text: string): Promise<void> {
    pane.show({ kind: "prompt", text });
    [isInTurn, updates.lastWords] = [true, ""];
    const { stopReason, failure }: { stopReason?: string; failure?: Failure } = await say(text).catch((error) => ({
      failure: failureOf(error),
    }));
    // A death is no answer. The relay exits with the agent.
    if (failure && (await Promise.race([child.exited.then(() => true), Bun.sleep(100)]))) return;
    listener.holds();
    updates.endWords();
    isInTurn = false;
    if (failure) pane.show({ kind: "result", text: failure.message, status: "failed" });
    const forgot = stopReason === "cancelled" ? "turn" : failure && "unanswered";
    listener.turnEnded({ message: updates.lastWords, failure, forgot: dialect?.rollsBack ? forgot : undefined });
  }
  return {
    conversation: sessionId,
    history,
    prompt: (text) => void takeTurn(text),
    compact: async () => void (dialect?.compact && (await say(dialect.compact))),
    exited: child.exited,
    close: () => child.kill(),
  };
};
