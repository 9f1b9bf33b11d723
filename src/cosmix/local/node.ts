import { messageOf, Refusal } from "../../host/refusal.ts";
import { VERSION } from "../../host/version.ts";
import { BROKER, RC_ERROR } from "../bus/bus.ts";
import { decode, encode, type Message } from "../bus/codec.ts";
import type { Link, LinkEvents } from "../bus/connection.ts";
import { jsonService, type LocalService } from "./service.ts";

const NODE = "local";
const SCHEMA_VERSION = 1;

/** A broker inside this process. It speaks the wire format, so the client above it is the one a mesh gets. */
export class LocalNode implements Link {
  readonly address = NODE;
  private readonly startedAt = new Date();
  private readonly services: Map<string, LocalService>;

  constructor(
    services: Record<string, LocalService>,
    private readonly client: LinkEvents,
  ) {
    this.services = new Map(Object.entries({ ...services, [BROKER]: this.broker() }));
  }

  write(text: string): void {
    const request = decode(text);
    if (request) void this.respond(request);
  }

  async close(): Promise<void> {
    this.client.closed();
    for (const service of this.services.values()) await service.close?.();
  }

  private async respond(request: Message): Promise<void> {
    const { id = "", to = BROKER, command = "" } = request.headers;
    const response = (rc: number, body: string): string =>
      encode({ headers: { id, rc: String(rc), type: "response" }, body });
    let reply: string;
    try {
      reply = response(0, await this.route(to).answer(command, request.body));
    } catch (error) {
      reply = response(RC_ERROR, messageOf(error));
    }
    if (id) this.client.received(reply);
  }

  /** A target is `service`, `[sub.]service.node[.bus]` or `node.bus`. */
  private route(target: string): LocalService {
    const labels = target.replace(/\.bus$/, "").split(".");
    const node = target.includes(".") ? labels.pop() : NODE;
    if (node !== NODE) throw new Refusal("not_found", `Unknown mesh node: '${node}'`);
    const name = labels.at(-1) ?? BROKER;
    const service = this.services.get(name);
    if (!service) throw new Refusal("not_found", `Service '${name}' not found`);
    return service;
  }

  private recordOf(name: string): object {
    const started_at = this.startedAt.toISOString();
    return {
      name,
      binary: "cosmix-mcp",
      version: VERSION,
      pid: process.pid,
      started_at,
      schema_version: SCHEMA_VERSION,
    };
  }

  private broker(): LocalService {
    return jsonService(BROKER, {
      "noded.ping": () => ({ pong: true, extensions: { core: "1.0" } }),
      "noded.list": () => [...this.services.keys()].sort().map((name) => this.recordOf(name)),
      "noded.info": () => ({
        node: NODE,
        wg_ip: "",
        noded: this.recordOf(BROKER),
        uptime_s: Math.floor((Date.now() - this.startedAt.getTime()) / 1000),
        service_count: this.services.size,
        schema_version: SCHEMA_VERSION,
      }),
      "noded.peers": () => ({ node: NODE, wg_ip: "", port: 0, peers: [], source: "cosmix-mcp --local" }),
    });
  }
}
