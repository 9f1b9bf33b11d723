import type { Environment } from "../host/program.ts";
import type { Bus } from "./bus/bus.ts";
import { BusClient } from "./bus/client.ts";
import { CallRecord } from "./calls/record.ts";
import { TermClient } from "./term/client.ts";

/** What every tool and command of cosmix-mcp is given. One lasts as long as the process. */
export interface CosmixContext {
  env: Environment;
  bus: Bus;
  term: TermClient;
  calls: CallRecord;
  /** The Bus is the built-in node, which no other process can reach. */
  local: boolean;
}

/** Touches no file and no socket: whatever a tool needs is opened by its first call. */
export function createContext(env: Environment, { local = false } = {}): CosmixContext {
  const bus = new BusClient(async (events) => {
    if (local) return (await import("./local/dial.ts")).dialLocalNode(env, events);
    return (await import("./bus/websocket.ts")).dialBroker(env, events);
  });
  return { env, bus, local, term: new TermClient(bus), calls: new CallRecord(env) };
}
