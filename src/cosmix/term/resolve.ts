import { Refusal } from "../../host/refusal.ts";
import { BROKER, type Bus, BusFailure, type BusReply, errorOfReply, RC_ERROR, valueOfReply } from "../bus/bus.ts";
import { TERM } from "./protocol.ts";

const PROBE_SECONDS = 3;

const NOT_REGISTERED = `no CosMix terminal is registered on the Bus (looked for ${TERM}) — start one with mix --gui. Nothing was sent.`;
const UNRESPONSIVE = `CosMix terminal registered but unresponsive: ${TERM} did not answer INFO within ${PROBE_SECONDS}s (wedged, or shutting down). No other frontend is registered. Nothing was sent.`;

function brokerLost(cause: string): Refusal {
  return new Refusal(
    "unavailable",
    `the broker stopped answering while probing for a CosMix terminal (${cause}) — this is a Bus problem, not a wedged terminal. Check cosmix-noded. Nothing was sent.`,
  );
}

type Probe = { reply: BusReply } | { problem: string };

/** One bounded, read-only round trip. A lost connection needs no further evidence against the broker. */
async function probe(bus: Bus, to: string, command: string, signal: AbortSignal): Promise<Probe> {
  try {
    const reply = await bus.call({ to, command }, { timeoutMs: PROBE_SECONDS * 1000, signal });
    return reply.rc < RC_ERROR ? { reply } : { problem: `${command}: ${errorOfReply(reply)}` };
  } catch (error) {
    if (!(error instanceof BusFailure)) throw error;
    if (error.kind === "timeout") return { problem: `no answer to ${command} within ${PROBE_SECONDS}s` };
    // With no broker from the outset, the failure already names the address and the way out.
    if (error.kind === "no_broker" && command === "noded.list") throw error;
    throw brokerLost(`the connection closed during ${command}`);
  }
}

function listsTerm(listing: BusReply): boolean {
  const services = valueOfReply(listing);
  if (!Array.isArray(services)) throw brokerLost("its answer to noded.list is not a list");
  return services.some((service) => service === TERM || service?.name === TERM);
}

/**
 * Returns once the terminal has proved that it is answering. A stuck one keeps its name on the Bus, and
 * a verb that times out may still have run, so the only safe moment to find out is before sending it.
 */
export async function requireLiveTerminal(bus: Bus, signal: AbortSignal): Promise<void> {
  const listing = await probe(bus, BROKER, "noded.list", signal);
  if ("problem" in listing) throw brokerLost(listing.problem);
  if (!listsTerm(listing.reply)) throw new Refusal("not_found", NOT_REGISTERED);
  if ("reply" in (await probe(bus, TERM, "INFO", signal))) return;

  const ping = await probe(bus, BROKER, "noded.ping", signal);
  throw "problem" in ping ? brokerLost(ping.problem) : new Refusal("unavailable", UNRESPONSIVE);
}
