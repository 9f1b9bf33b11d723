import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { SESSION_ENTRY_FILE } from "../contract/home.ts";
import type { Message } from "../contract/shapes.ts";
import type { Outbox, SubmittedParcel } from "../drivers/callbacks.ts";
import type { ParcelFate, Statement } from "../model/outbox-entries.ts";
import { formatMessages, wantsAttention } from "../store/bus.ts";
import { appendToOutbox, decideFate, type Offer, readFate, readOffer } from "../store/outbox.ts";
import { readSignals } from "../store/signals.ts";
import { INSTRUCTIONS } from "./prompts/instructions.ts";

const SENT_ALREADY = "it has been sent already.";

/** Heads the messages that are added to a turn, so that they can be found in the transcript. */
export function messagesMark(id: string): string {
  return `[cosaw messages ${id}]`;
}

/** The agent's side of a session. It reads only the session's folder, and writes only the outbox within that. */
export class SessionOutbox implements Outbox {
  readonly session: string;
  /** The agent has said something other than that it is exiting. */
  isInUse = false;

  constructor(readonly folder: string) {
    this.session = basename(folder);
  }

  write(statement: Statement): void {
    appendToOutbox(this.folder, statement);
    this.isInUse = statement.type !== "ended";
  }

  private take(parcel: string, fate: ParcelFate, asksForWork: boolean): boolean {
    if (!decideFate(this.folder, parcel, fate)) return false;
    this.write({ type: "parcel_taken", parcel, asksForWork });
    return true;
  }

  acceptPrompt({ id, intact, ...place }: SubmittedParcel): string | undefined {
    const { expected, receipts, briefed, briefed_in } = readSignals(this.folder);
    if (receipts.includes(id)) return SENT_ALREADY;
    // A person may quote a delivery that was not meant for this session.
    if (id !== expected?.id) return undefined;
    if (!intact) return "it did not arrive whole, and will be sent again.";
    const { conversation, transcript } = place;
    const hasBrief = briefed && (briefed_in ?? conversation) === conversation;
    if (expected.what === "brief" || hasBrief) {
      return this.take(id, { is: "taken", asPrompt: true, ...place }, true) ? undefined : SENT_ALREADY;
    }
    decideFate(this.folder, id, { is: "withdrawn" });
    if (conversation && transcript) this.write({ type: "started", conversation, transcript, cleared: false });
    return "this conversation has not had the brief, and will be given both.";
  }

  private openOffer(conversation?: string): Offer | undefined {
    const signals = readSignals(this.folder);
    const isElsewhere = conversation !== undefined && conversation !== signals.conversation;
    if (!signals.expected || !signals.briefed || isElsewhere) return undefined;
    const offer = readOffer(this.folder);
    return offer?.parcel === signals.expected.id && !readFate(this.folder, offer.parcel) ? offer : undefined;
  }

  private takeOffer({ parcel, messages }: Offer, mark: string): boolean {
    return this.take(parcel, { is: "taken", asPrompt: false, mark }, messages.some(wantsAttention));
  }

  takeForContext(conversation: string | undefined, longest: number): string | undefined {
    const offer = this.openOffer(conversation);
    if (!offer) return undefined;
    const text = formatMessages(offer.messages);
    // They stay unread, and are delivered whole as a prompt when the turn ends.
    if (text.length > longest && offer.messages.some(wantsAttention)) return INSTRUCTIONS.longMessage();
    const mark = messagesMark(offer.parcel);
    // The mark comes first, so that it shows even if the agent cuts a long run of reports short.
    return this.takeOffer(offer, mark) ? `${mark}\n\n${text}` : undefined;
  }

  /** For the agent's own tool, whose result shows each message's id. */
  takeForTool(): Message[] {
    const offer = this.openOffer();
    const last = offer?.messages.at(-1);
    return offer && last && this.takeOffer(offer, last.id) ? offer.messages : [];
  }
}

export function openOutbox(folder: string): SessionOutbox | undefined {
  return existsSync(join(folder, SESSION_ENTRY_FILE)) ? new SessionOutbox(folder) : undefined;
}
