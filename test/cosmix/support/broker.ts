/**
 * A broker on a loopback port. It reads and writes the wire format by hand, sharing no code with the
 * client, so that a mistake made on both sides cannot cancel out.
 */
export interface Request {
  to: string;
  command: string;
  headers: Record<string, string>;
  body: string;
  raw: string;
}

export interface Answer {
  rc?: number | string;
  body?: string;
  error?: string;
}

/** Returns nothing to stay silent. */
export type Peer = (request: Request) => Answer | undefined | Promise<Answer | undefined>;

function parse(raw: string): Request {
  const [, head, body] = raw.match(/^---\n(.*?)\n---\n(.*)$/s);
  const headers = Object.fromEntries(head.split("\n").map((line) => line.match(/^(.*?): (.*)$/s).slice(1)));
  return { to: headers.to, command: headers.command, headers, body: body.trimEnd(), raw };
}

function response({ headers, to, command }: Request, { rc = 0, body, error }: Answer) {
  const lines = [`command: ${command}`, `from: ${to}`, `id: ${headers.id}`, `rc: ${rc}`, "type: response"];
  if (error) lines.push(`error: ${error}`);
  return `---\n${lines.sort().join("\n")}\n---\n${body ? `${body}\n` : ""}`;
}

export const json = (value: unknown): Answer => ({ body: JSON.stringify(value) });

export class TestBroker {
  /** Every request that arrived, in order. */
  wire: Request[] = [];
  peers = new Map<string, Peer>();
  connections = 0;
  /** While set, the broker reads and answers nothing. */
  wedged = false;
  private down = false;
  private sockets = new Set<Bun.ServerWebSocket>();
  private server: Bun.Server<undefined>;

  constructor() {
    this.server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: (request, server) =>
        !this.down && new URL(request.url).pathname === "/ws" && server.upgrade(request)
          ? undefined
          : new Response(null, { status: 404 }),
      websocket: {
        open: (socket) => {
          this.connections++;
          this.sockets.add(socket);
          socket.send("---\ncommand: noded.admit.challenge\nid: 1\ntype: request\n---\n");
        },
        close: (socket) => void this.sockets.delete(socket),
        message: async (socket, text) => {
          const request = parse(text as string);
          this.wire.push(request);
          const answer = await this.route(request);
          if (answer && request.headers.id && !this.wedged) socket.send(response(request, answer));
        },
      },
    });
    this.port = this.server.port;
  }

  readonly port: number;

  get url() {
    return `ws://127.0.0.1:${this.port}/ws`;
  }

  /** The verbs that arrived since the last time of asking. */
  takeVerbs() {
    return this.wire.splice(0).map(({ command }) => command);
  }

  broadcast(text: string) {
    for (const socket of this.sockets) socket.send(text);
  }

  dropConnections() {
    for (const socket of this.sockets) socket.terminate();
  }

  /** Keeps its port, which any other program could take if it were given up. */
  goDown() {
    this.down = true;
    this.dropConnections();
  }

  comeBack() {
    this.down = false;
    this.wire = [];
  }

  stop() {
    this.server.stop(true);
  }

  [Symbol.dispose]() {
    this.stop();
  }

  private route(request: Request) {
    const peer = this.peers.get(request.to);
    if (peer) return peer(request);
    if (request.to !== "noded") return { rc: 10, error: `Service '${request.to}' not found` };
    const answers = {
      "noded.ping": { pong: true, extensions: { core: "1.0", topic: "1.0", observe: "1.0" } },
      "noded.list": [...this.peers.keys()].sort().map((name) => ({ name, schema_version: 1 })),
      "noded.info": { node: "alpha", wg_ip: "192.0.2.7", service_count: this.peers.size, schema_version: 1 },
      "noded.peers": { node: "alpha", peers: [{ name: "beta", wg_ip: "192.0.2.8", port: 4200 }] },
    };
    return json(answers[request.command]);
  }
}
