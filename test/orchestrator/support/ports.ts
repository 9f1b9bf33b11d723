import { randomInt } from "node:crypto";

/** Below the range from which Linux and macOS give out free ports. */
const QUIET_PORTS = [12_000, 32_000] as const;

/** A free loopback port for a server that will be restarted. Port 0's could go to another test while it is down. */
export function quietPort(): string {
  for (;;) {
    const port = randomInt(...QUIET_PORTS);
    try {
      Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop(true);
      return String(port);
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}
