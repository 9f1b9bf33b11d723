import { existsSync } from "node:fs";

/** JSON-RPC with Codex's app-server, which speaks it over a WebSocket on a Unix socket. */

export interface Incoming {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

export interface Connection {
  request<Result>(method: string, params: object): Promise<Result>;
  send(message: object): void;
}

export async function connect(path: string, onMessage: (message: Incoming) => void): Promise<Connection> {
  while (!existsSync(path)) await Bun.sleep(10);
  const socket = new WebSocket(`ws+unix://${path}`);
  const pending = new Map<Incoming["id"], PromiseWithResolvers<unknown>>();
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(String(data)) as Incoming;
    if (message.method) return onMessage(message);
    const { resolve, reject } = pending.get(message.id) ?? {};
    pending.delete(message.id);
    return message.error ? reject?.(new Error(message.error.message)) : resolve?.(message.result);
  });
  await new Promise((resolve, reject) => {
    socket.addEventListener("open", resolve);
    socket.addEventListener("error", () => reject(new Error("Codex's app-server refused the connection.")));
  });
  const send = (message: object): void => socket.send(JSON.stringify(message));
  return {
    send,
    request<Result>(method: string, params: object) {
      const id = crypto.randomUUID();
      const answer = Promise.withResolvers<unknown>();
      pending.set(id, answer);
      send({ id, method, params });
      return answer.promise as Promise<Result>;
    },
  };
}
