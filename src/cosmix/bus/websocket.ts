import type { Environment } from "../../host/program.ts";
import { BusFailure } from "./bus.ts";
import type { Link, LinkEvents } from "./connection.ts";
import { findBroker } from "./discovery.ts";

const CONNECT_TIMEOUT_MS = 5000;
const CLOSE_TIMEOUT_MS = 1000;
const WAY_OUT = "Start cosmix-noded, or set COSMIX_BUS_URL to its address. With no mesh, run cosmix-mcp --local.";

async function cutOffAfter<T>(timeoutMs: number, socket: WebSocket, event: Promise<T>): Promise<T> {
  const timer = setTimeout(() => socket.terminate(), timeoutMs);
  return event.finally(() => clearTimeout(timer));
}

/** Looks the broker up afresh, so that a node set up or moved since the last attempt is found. */
export async function dialBroker(env: Environment, events: LinkEvents): Promise<Link> {
  const { url, origin } = findBroker(env);
  const socket = new WebSocket(url);
  const opened = Promise.withResolvers<boolean>();
  const closed = Promise.withResolvers<void>();
  socket.onopen = () => opened.resolve(true);
  socket.onmessage = ({ data }) => events.received(String(data));
  socket.onclose = () => {
    events.closed();
    opened.resolve(false);
    closed.resolve();
  };
  if (!(await cutOffAfter(CONNECT_TIMEOUT_MS, socket, opened.promise))) {
    throw new BusFailure("no_broker", `no broker answers at ${url} (${origin}). Nothing was sent. ${WAY_OUT}`);
  }
  return {
    address: url,
    write: (text) => socket.send(text),
    // Awaited, so that a script's last `emit` has left before the process does.
    close() {
      socket.close();
      return cutOffAfter(CLOSE_TIMEOUT_MS, socket, closed.promise);
    },
  };
}
