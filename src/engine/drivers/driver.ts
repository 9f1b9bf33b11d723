import type { LinesRead } from "../../host/json-lines.ts";
import type { Environment } from "../../host/program.ts";
import type { Mount } from "../../host/sandbox/policy.ts";
import type { Pane, Tmux } from "../../host/tmux.ts";
import type { TranscriptStep } from "../contract/transcript.ts";
import type { AgentConfig } from "../model/config.ts";
import type { AgentTraits } from "../model/observation.ts";
import type { Parcel, TakenParcel } from "../model/signals.ts";
import type { Role } from "../model/task.ts";
import type { Bounds } from "./guard/checkouts.ts";
import type { Installation, Trust, UserSessionWiring } from "./set-up.ts";

/** What a driver needs in order to start one agent. */
export interface LaunchRequest extends Bounds {
  /** The session's folder. The driver's files go here, so that nothing of ours is in the worktree. */
  folder: string;
  role: Role;
  /** How to start cosaw-mcp. */
  program: readonly string[];
  /** The subcommand of `program` that serves this role's tools over MCP. */
  serverMode: "mcp" | "agent";
  config: AgentConfig;
  env: Environment;
  /** For an agent with no `trust` of its own: a person has trusted the repo, so its settings may be loaded. */
  isTrusted: boolean;
  caveman: boolean;
  /** The agent should not compact its context by itself below about this many tokens. */
  compactWindow: number;
  /** The workflow has a budget, so the cost should also be reported during a turn. */
  metered: boolean;
  /** The conversation to continue. */
  resume?: string;
}

export interface Launch {
  command: string[];
  env: Environment;
}

/** What an agent's program needs from within a sandbox. */
export interface AgentNeeds {
  mounts: Mount[];
  /** Those that its command starts. Each is shown with its installation. */
  programs: string[];
  /** Its model, and its login. */
  hosts: string[];
  /** Hosts that it tries by itself and does as well without. They are refused with no remark. */
  unremarkable: string[];
  /** The names of the variables that hold its login. */
  login: RegExp;
  variables: Record<string, string>;
}

/** An agent whose process has been started. */
export interface RunningAgent {
  folder: string;
  env: Environment;
  tmux: Tmux;
  pane: Pane;
  /** Tells the engine that the agent waits at a dialog, which makes its task `needs_input`. */
  noteDialog(reason: string): void;
}

/** One parcel, to be given to an idle agent as a prompt. */
export interface Delivery extends Pick<Parcel, "id" | "what"> {
  text: string;
  /** The user's own bytes within the text, for a driver that cannot carry them unchanged. */
  exact: string;
  /** Adds a step to the workflow's event log. */
  log(step: string): void;
  /** Whether the agent has taken the parcel, or it has been withdrawn. */
  isDecided(): boolean;
  /** Waits for that. False if the time runs out or the agent dies first. */
  awaitDecision(limitMs: number): Promise<boolean>;
}

/** What a conversation shows of a parcel. */
export type Trace =
  | { kind: "held" }
  /** `kept`: the prompt stays in the conversation, but began no turn. */
  | { kind: "refused"; words: string; kept: boolean }
  | { kind: "absent" };

/** The agent's own record of a conversation, which it names in its `started` event. */
export interface Transcripts {
  /** The offset from which a text that is given now could appear. */
  end(transcript: string): number;
  trace(transcript: string, search: Pick<TakenParcel, "mark" | "offset" | "pasted">): Trace;
  /** What was said and done from an offset on, and where the next read continues. */
  steps(transcript: string, offset: number): LinesRead<TranscriptStep>;
  /** Whether anything that was said has been recorded. */
  hasConversation(transcript: string): boolean;
  contextTokens(transcript: string): number | undefined;
  /** What the conversation had cost when its process ended. */
  finalCost(transcript: string): { conversation: string; usd: number } | undefined;
}

/** `prompt` is the screen at which the agent takes input. */
export type Appearance = { is: "prompt"; working: boolean; retrying: boolean } | { is: "other" };

export interface AgentScreen {
  /** A dialog that it finds goes to `noteDialog`. */
  look(agent: RunningAgent): Promise<Appearance>;
  /** Whether the screen stays the same for longer than it would while the agent works. */
  isStill(agent: RunningAgent): Promise<boolean>;
  /** Presses a person's keys, by tmux's names for them. */
  pressKeys(agent: RunningAgent, keys: readonly string[]): Promise<void>;
  /** Removes what a refused prompt has left in the input. */
  clearInput(agent: RunningAgent): Promise<void>;
  contextSize(capture: string): { tokens: number; window: number } | undefined;
}

/** Why an agent exited before it was ready, where its last words tell. */
export type ExitCause = { is: "lost_conversation" } | { is: "for_a_person"; remedy: string };

/**
 * All that the engine knows of an agent program. No member is optional: a driver declares what it cannot do by setting
 * that member to `undefined` or `false`. docs/drivers.md says what the engine does without each.
 */
export interface AgentDriver extends Pick<AgentTraits, "name" | "loginRemedy"> {
  installation: Installation;
  /** Untracked files that the agent reads from a checkout, and that a new worktree therefore lacks. */
  personalFiles: readonly string[];
  /** Whether the user's config lets the agent push. Otherwise the engine makes its pushes fail. */
  allowsPush(config: AgentConfig): boolean;
  /** Writes the session's files, and returns what to run in its pane. */
  launch(request: LaunchRequest): Launch;
  /** Writes what stands in for the user's own settings in a sandbox, into the session's folder. */
  readySandbox(request: LaunchRequest): AgentNeeds;
  explainExit(lastWords: string): ExitCause | undefined;
  /**
   * Submits a prompt, and returns once the parcel is decided, or a dialog or a death is in the way. It returns an
   * obstacle if only a person can remove that, and throws if another try might work.
   */
  deliver(agent: RunningAgent, delivery: Delivery): Promise<{ obstacle: string } | undefined>;

  /** Asks the agent to exit, and returns whether it could be asked. */
  quit: ((agent: RunningAgent) => Promise<boolean>) | undefined;
  compact: ((agent: RunningAgent) => Promise<void>) | undefined;
  /** `launch` can continue a conversation. */
  resumes: boolean;
  reportsCost: boolean;
  /** How a person gives their own sessions the cosaw tools, where `init` cannot without changing their config. */
  toolsOffer: ((server: string) => string) | undefined;
  transcripts: Transcripts | undefined;
  screen: AgentScreen | undefined;
  trust: Trust | undefined;
  userSession: UserSessionWiring | undefined;
}

export function traitsOf({ name, loginRemedy, compact }: AgentDriver): AgentTraits {
  return { name, loginRemedy, compacts: compact !== undefined };
}
