import type { Environment } from "../../host/program.ts";
import { BusFailure } from "./bus.ts";
import type { Dial } from "./connection.ts";

const CONNECT_TIMEOUT_MS = 5000;

export function dialBroker(env: Environment): Dial {
  return async (events) => {
    const url = env.COSMIX_BUS_URL || "ws://127.0.0.1:4200/ws";
    const socket = new WebSocket(url);
    const opened = Promise.withResolvers<boolean>();
    const timer = setTimeout(() => socket.terminate(), CONNECT_TIMEOUT_MS);
    socket.onopen = () => opened.resolve(true);
    socket.onmessage = ({ data }) => events.received(String(data));
    socket.onclose = () => {
      opened.resolve(false);
      events.closed();
    };
    const isOpen = await opened.promise;
    clearTimeout(timer);
    if (!isOpen) throw new BusFailure("no_broker", `no broker answers at ${url}. Nothing was sent.`);
    return { address: url, write: (text) => socket.send(text), close: () => socket.close() };
  };
}
