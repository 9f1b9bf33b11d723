import type { Environment } from "../../host/program.ts";
import { invalidArgument, readRequest, TERM, type TermRequest, VERBS, WRONG_INSTANCE } from "../term/protocol.ts";
import { HELP_VERBS, type LocalService, unknownVerb } from "./service.ts";
import { TermVerbs } from "./term-verbs.ts";
import { type TerminalPane, TmuxTerminal } from "./tmux-terminal.ts";

const CHANGES_LAYOUT = /^term\.(tab|pane)\./;

/** `term`, with real shells. Nobody else could reopen a terminal that quit, so the next request does. */
export class TermService implements LocalService {
  private terminal: TmuxTerminal;
  private revision = 1;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly env: Environment) {
    this.terminal = new TmuxTerminal(env);
  }

  async answer(command: string, body: string): Promise<string> {
    if (HELP_VERBS.includes(command)) return this.help();
    const verb = VERBS.find((known) => known === command);
    if (!verb) throw unknownVerb(TERM, command, VERBS);
    const request = readRequest(verb, body);
    return this.inTurn(() => this.perform(request));
  }

  close(): Promise<void> {
    return this.inTurn(() => this.terminal.stop());
  }

  private help(): string {
    return [
      "The terminal of cosmix-mcp --local: shells on a private tmux server, whose windows are the tabs.",
      `Verbs, each with a JSON object as its body: ${VERBS.join(", ")}`,
      `instance=${this.terminal.instance} pid=${process.pid}`,
    ].join("\n");
  }

  /** One request at a time, as in a terminal's event loop, so that keys arrive in the order they were sent. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private async perform(request: TermRequest): Promise<string> {
    let panes = await this.survivingPanes();
    const instance = request.verb === "term.type" ? request.body.instance : undefined;
    if (instance !== undefined && instance !== this.terminal.instance) {
      throw invalidArgument(`instance ${instance} ${WRONG_INSTANCE}. Nothing was typed.`);
    }
    if (!this.terminal.started) {
      await this.terminal.start(process.cwd());
      panes = await this.terminal.panes();
    }
    const revision = this.revision + (CHANGES_LAYOUT.test(request.verb) ? 1 : 0);
    const reply = await new TermVerbs(this.terminal, panes, revision).perform(request);
    this.revision = revision;
    return reply;
  }

  /** A terminal whose last shell has gone gives way to a new instance, since its ids will be used again. */
  private async survivingPanes(): Promise<TerminalPane[]> {
    if (!this.terminal.started) return [];
    const panes = await this.terminal.panes();
    if (panes.length === 0) {
      await this.terminal.stop();
      this.terminal = new TmuxTerminal(this.env);
    }
    return panes;
  }
}
