import { Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";
import { type Bus, errorOfReply, RC_ERROR } from "../bus/bus.ts";
import { withinReplyLimit } from "../reply-limit.ts";
import { type Listing, parseListing } from "./listing.ts";
import {
  checkSelector,
  invalidArgument,
  readRequest,
  TERM,
  type TermRequest,
  type TypeBody,
  type Verb,
  WRONG_INSTANCE,
} from "./protocol.ts";
import { requireLiveTerminal } from "./resolve.ts";

const RETIRED_FRONTEND = "bterm";

export interface Typing extends Omit<TypeBody, "instance"> {
  service?: string;
  instance?: number | null;
}

function checkService(service = TERM): void {
  if (service === TERM) return;
  const problem = service === RETIRED_FRONTEND ? `${service} is retired` : `unknown service ${quote(service)}`;
  throw invalidArgument(`${problem}: the only frontend is ${TERM}. Nothing was sent.`);
}

function checkedBody({ verb, body }: TermRequest): string {
  const text = JSON.stringify(body);
  readRequest(verb, text);
  return text;
}

function refusalFor(error: string): Refusal {
  if (error.includes(WRONG_INSTANCE)) {
    return invalidArgument(
      `terminal restarted since term_list: the instance ${WRONG_INSTANCE}. Nothing was typed. Call term_list again.`,
    );
  }
  if (error === `Service '${TERM}' not found`) {
    return new Refusal(
      "not_found",
      `${error}: the terminal has exited. Nothing was sent to it. Start one with mix --gui, then call term_list.`,
    );
  }
  return new Refusal("unavailable", withinReplyLimit(error));
}

/** Drives whichever terminal is on the Bus. All it remembers is which process it last listed. */
export class TermClient {
  private listed?: Pick<Listing, "instance">;

  constructor(private readonly bus: Bus) {}

  async list(signal: AbortSignal): Promise<Listing> {
    await requireLiveTerminal(this.bus, signal);
    const tabs = await this.call("term.tabs", "{}", signal);
    const panes = await this.call("term.panes", "{}", signal);
    const listing = parseListing(tabs, panes);
    this.listed = { instance: listing.instance };
    return listing;
  }

  async perform(request: TermRequest, signal: AbortSignal): Promise<string> {
    const body = checkedBody(request);
    await requireLiveTerminal(this.bus, signal);
    return withinReplyLimit(await this.call(request.verb, body, signal));
  }

  /** Pane ids count from 1 in every process, so keys go to the process that was listed, or nowhere. */
  async type({ service, pane, tab, instance, text }: Typing, signal: AbortSignal): Promise<string> {
    checkService(service);
    checkSelector({ pane, tab });
    const target = typeof instance === "number" ? { instance } : this.listed;
    if (!target) throw invalidArgument("call term_list first, to learn which terminal to type into. Nothing was sent.");
    const body = checkedBody({
      verb: "term.type",
      body: { pane, tab, instance: target.instance ?? undefined, text },
    });
    return withinReplyLimit(await this.call("term.type", body, signal));
  }

  private async call(verb: Verb, body: string, signal: AbortSignal): Promise<string> {
    const reply = await this.bus.call({ to: TERM, command: verb, body }, { signal });
    if (reply.rc < RC_ERROR) return reply.body;
    throw refusalFor(errorOfReply(reply));
  }
}
