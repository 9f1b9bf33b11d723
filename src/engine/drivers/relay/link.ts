import type { TranscriptStep } from "../../contract/transcript.ts";
import type { AgentEvent, Reading } from "../../model/agent-events.ts";
import type { Setting } from "./orders.ts";

export type Step = Pick<TranscriptStep, "kind" | "text" | "status">;
export type Failure = Omit<AgentEvent & { type: "failed" }, "type">;
export type Usage = Partial<Pick<Reading, "tokens" | "window" | "costUsd" | "resetsAt">>;

/** What an agent wants leave to do. */
export type Deed = "command" | "edit" | "other";

/** What a link tells its relay. */
export interface Listener {
  /** The agent's conversation holds the prompts that it has been given. */
  holds(): void;
  /** A person has typed a prompt into the agent's own interface. */
  typed(text: string): void;
  step(step: Step): void;
  toolEnded(): void;
  usage(usage: Usage): void;
  retrying(): void;
  /** The agent waits for a person, or with no reason has stopped waiting. */
  dialog(reason?: string): void;
  /** `forgot`: the agent has dropped this turn from its conversation, or its prompt if the model had not answered that. */
  turnEnded(end: { message: string; failure?: Failure; forgot?: "turn" | "unanswered" }): void;
  /** Whether the config allows it. Undefined if a person has to say. */
  allows(deed: Deed): boolean | undefined;
}

/** One agent's protocol, as a relay speaks it. */
export interface Link {
  conversation: string;
  /** What a resumed conversation holds of the user's side. */
  history: string[];
  /** Begins a turn. The listener hears of its end. */
  prompt(text: string): void;
  /** Adds to the turn under way, and resolves to whether it could. */
  steer?(text: string): Promise<boolean>;
  compact?(): Promise<void>;
  /** Settles with an exit status once the agent's process is gone. */
  exited: Promise<number>;
  close(): void;
}

export interface Opening {
  setting: Setting;
  listener: Listener;
  /** For what a person types, where the relay has the terminal. */
  submit(text: string): void;
}

export type OpenLink = (opening: Opening) => Promise<Link>;

/** How a relay says, as it exits, that the conversation cannot be resumed. */
export const LOST_CONVERSATION = "The conversation could not be resumed";
export const NOT_LOGGED_IN = "It is not logged in";
