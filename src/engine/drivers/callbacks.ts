import type { AgentEvent, HookReply, Reading } from "../model/agent-events.ts";
import type { Place, Statement } from "../model/outbox-entries.ts";
import type { Repo } from "../store/repo.ts";

/** The part of a driver that runs on the agent's side, and what it is given to reach the engine with. */

export interface SubmittedParcel extends Place {
  id: string;
  /** The prompt holds exactly one whole copy of it. */
  intact: boolean;
  /** Words in the prompt by which it can be found in the transcript. */
  mark: string;
}

/** A session that COSAW started, as its own hooks and tools see it. */
export interface Outbox {
  readonly session: string;
  write(statement: Statement): void;
  /** Takes the parcel that a prompt carries. Returns why, if the prompt must be kept from the model. */
  acceptPrompt(parcel: SubmittedParcel): string | undefined;
  /** Takes the waiting messages, as a text of at most `longest` characters to be added to a turn that is under way. */
  takeForContext(conversation: string | undefined, longest: number): string | undefined;
}

/** A person's own session, in a repo where `init` has wired it. */
export interface UserSession {
  readonly repo: Repo;
  takeEvent(conversation: string, event: AgentEvent): HookReply;
  takeReading(reading: Reading): void;
  /** Waits until the session is idle and has messages to act on. False once none can come. */
  awaitNews(conversation: string): Promise<boolean>;
}

export interface CallbackContext {
  /** Undefined if the session is gone. */
  outboxIn(folder: string): Outbox | undefined;
  /** Starts a supervisor if none reads that outbox. It is done anyway when a callback returns. */
  callForReader(): Promise<void>;
  /** Undefined within a session that COSAW started, which may read the same settings. */
  userSessionIn(root: string, gitDir: string): Promise<UserSession | undefined>;
}

/** Returns the exit status. */
export type Callback = (args: readonly string[], context: CallbackContext) => number | Promise<number>;
