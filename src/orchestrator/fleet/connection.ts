import { readFileSync } from "node:fs";
import { connect, credsAuthenticator, errors, type NatsConnection } from "@nats-io/transport-node";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { Log } from "../log.ts";
import type { FleetSettings } from "./settings.ts";

const CONNECT_MS = 5000;
const RECONNECT_MS = 250;
const HEADER_BYTES = 256;
/** Two missed pings end a connection that the network has silently dropped. */
const PING_MS = 5000;

async function dial(settings: FleetSettings, name: string): Promise<NatsConnection> {
  const { servers, user, password, token, credentialsFile, tls } = settings;
  try {
    return await connect({
      name,
      servers,
      user,
      pass: password,
      token,
      authenticator: credentialsFile ? credsAuthenticator(() => readFileSync(credentialsFile)) : undefined,
      tls,
      timeout: CONNECT_MS,
      pingInterval: PING_MS,
      maxReconnectAttempts: -1,
      reconnectTimeWait: RECONNECT_MS,
      ignoreAuthErrorAbort: true,
    });
  } catch (error) {
    const remedy =
      error instanceof errors.AuthorizationError
        ? "Check COSAW_NATS_CREDS, COSAW_NATS_TOKEN, or COSAW_NATS_USER and COSAW_NATS_PASSWORD."
        : "Check COSAW_NATS_URL, and the files in COSAW_NATS_CA, _CERT, _KEY and _CREDS if you use them.";
    throw new Refusal(
      "unavailable",
      `Cannot connect to NATS at ${servers.join(", ")} (${messageOf(error)}). ${remedy}`,
    );
  }
}

/** A connection to NATS that, once made, comes back by itself for as long as it is open. */
export class Connection implements AsyncDisposable {
  /** When it was last made again. Undefined while it is down. */
  upSince?: number = Number.NEGATIVE_INFINITY;
  onReconnect?: () => void;

  private constructor(readonly nats: NatsConnection) {}

  static async open(settings: FleetSettings, name: string, log: Log): Promise<Connection> {
    const connection = new Connection(await dial(settings, name));
    void connection.followStatus(log);
    return connection;
  }

  private async followStatus(log: Log): Promise<void> {
    for await (const status of this.nats.status()) {
      if (status.type === "disconnect") {
        this.upSince = undefined;
        log("warn", "nats_disconnected", { server: status.server });
      } else if (status.type === "reconnect") {
        this.upSince = performance.now();
        log("info", "nats_reconnected", { server: status.server });
        this.onReconnect?.();
      }
    }
  }

  /** Spares a caller the wait for a timeout. */
  requireUp(): void {
    if (this.upSince !== undefined) return;
    throw new Refusal("unavailable", "NATS cannot be reached. Nothing was changed. Try again in a moment.");
  }

  /** Refuses what the server would not take. A little of its limit goes to headers. */
  checkFits(what: string, payload: string): void {
    const limit = (this.nats.info?.max_payload ?? Number.POSITIVE_INFINITY) - HEADER_BYTES;
    const bytes = Buffer.byteLength(payload);
    if (bytes <= limit) return;
    throw new Refusal(
      "invalid",
      `${what} is ${bytes} bytes, and this NATS server takes ${limit}. Nothing was changed. Raise its max_payload.`,
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // An acknowledgement may still be in the buffer.
    if (this.upSince !== undefined) await Promise.race([this.nats.flush().catch(() => {}), Bun.sleep(CONNECT_MS)]);
    await this.nats.close();
  }
}
