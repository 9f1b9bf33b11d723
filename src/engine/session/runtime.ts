import { join } from "node:path";
import { acquireLock } from "../../host/flock.ts";
import { Git } from "../../host/git/git.ts";
import type { Environment } from "../../host/program.ts";
import type { Tmux } from "../../host/tmux.ts";
import type { WorkflowReport } from "../contract/shapes.ts";
import type { AgentDriver } from "../drivers/driver.ts";
import { DRIVERS } from "../drivers/index.ts";
import type { AgentKind } from "../model/config.ts";
import { Bus } from "../store/bus.ts";
import { environmentOf, type Owner, requireOwner, shortHash, tmuxOf } from "../store/owner.ts";
import { wake } from "../store/repo.ts";
import { sessionFolder } from "../store/sessions.ts";
import { readSignals } from "../store/signals.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { type Checkout, checkoutAt } from "./worktree/checkout.ts";

/** What earlier agents learned. The engine is handed one, and knows nothing of how it searches. */
export interface KnowledgeSource {
  /** Whether `prepare` can improve a brief, which is then best asked for as late as possible. */
  readonly preparesBriefs: boolean;
  /** Works in another process. Resolves when that is done, with what it could not do. */
  prepare(input: {
    repo: string;
    checkout: string;
    tasks: string[];
    embedsDocuments: boolean;
  }): Promise<string | undefined>;
  brief(input: {
    repo: string;
    text: string;
    worktree: string;
  }): Promise<{ markdown: string; skill_ids: string[] } | undefined>;
  learn(input: { repo: string; task: string; lessons: string[]; origin: string }): Promise<string[]>;
  credit(input: { skill_ids: string[]; success: boolean; note: string }): Promise<void>;
}

/** What a program gives the engine. */
export interface Engine {
  env: Environment;
  /** The agent to run, in place of those that the config names. */
  driver?: AgentDriver;
  /** For what a caller should hear of, but that fails nothing. */
  warn?(message: string): void;
  /** For a person who is waiting on a workflow. */
  showProgress?(report: WorkflowReport): void;
  openKnowledge?(env: Environment): Promise<KnowledgeSource>;
}

export { MARK } from "./mark.ts";

const SESSION_NAME = /^(phase|main)-/;

/** All that is needed to act on one workflow on the host that owns it. */
export class Runtime {
  /** The workflow's own environment, not that of whichever process is acting. */
  readonly env: Environment;
  readonly git: Git;
  readonly tmux: Tmux;
  readonly bus: Bus;

  constructor(
    readonly engine: Engine,
    readonly store: WorkflowStore,
    readonly owner: Owner = requireOwner(store),
    /** Gates that run side by side each have a lane: a scratch worktree, and a mark for their processes. */
    readonly lane: number = 0,
  ) {
    this.env = environmentOf(store) ?? engine.env;
    this.git = new Git(store.repo.root, this.env);
    this.tmux = tmuxOf(this.owner, this.env);
    this.bus = new Bus(store.folder);
  }

  inLane(lane: number): Runtime {
    return lane === this.lane ? this : new Runtime(this.engine, this.store, this.owner, lane);
  }

  driverFor(agent: { kind: AgentKind } | undefined): AgentDriver {
    return this.engine.driver ?? DRIVERS[agent?.kind ?? "claude"];
  }

  /** That of the session's current process, or of its last. */
  driverOf(session: string): AgentDriver {
    return this.driverFor(readSignals(this.folderOf(session)).agent);
  }

  folderOf(session: string): string {
    return sessionFolder(this.store.repo.home, session);
  }

  worktreeOf(name: string): string {
    return join(this.owner.worktrees, name);
  }

  checkoutOf(name: string): Checkout {
    const { store, env, owner } = this;
    const { config, target } = store.read();
    const path = this.worktreeOf(name);
    return checkoutAt({ repo: store.repo, env, config, target, path, program: owner.program, workflowId: store.id });
  }

  /** A session's name is unique in its COSAW_HOME. Other names come from the workflow's id, which two repos can share. */
  markOf(name: string): string {
    const { home_id, repo_mark } = this.owner;
    const repo = repo_mark && !SESSION_NAME.test(name) ? `${repo_mark}-` : "";
    return `${shortHash(home_id)}-${repo}${name}`;
  }

  /** Held by whoever is acting on the session: the supervisor, or a command such as `task-launch`. */
  lockPathOf(session: string): string {
    return this.store.localPath("locks", session);
  }

  /** For a command: waits until the supervisor has let go of the session, and tells it when it may go on. */
  async holding<T>(session: string, act: () => Promise<T>): Promise<T> {
    try {
      using _lock = await acquireLock(this.lockPathOf(session));
      return await act();
    } finally {
      wake(this.store.repo.live);
    }
  }
}
