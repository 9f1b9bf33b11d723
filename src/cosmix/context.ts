import type { Environment } from "../host/program.ts";
import type { Bus } from "./bus/bus.ts";
import { BusClient } from "./bus/client.ts";
import { dialBroker } from "./bus/websocket.ts";

/** What every tool and command of cosmix-mcp is given. One lasts as long as the process. */
export interface CosmixContext {
  env: Environment;
  bus: Bus;
}

/** Touches no file and no socket: whatever a tool needs is opened by its first call. */
export function createContext(env: Environment): CosmixContext {
  return { env, bus: new BusClient(dialBroker(env)) };
}
