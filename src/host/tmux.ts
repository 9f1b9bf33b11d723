import { readProcess } from "./processes/proc.ts";
import { type Environment, type RunResult, run } from "./program.ts";

export interface Pane {
  /** Such as `%3`. Unlike a name, an id is never matched by prefix. */
  id: string;
  session: string;
  pid: number;
  dead: boolean;
  /** Absent if a signal ended it. */
  exitStatus?: number;
  attached: boolean;
  /** The label given to `newSession`: it tells our sessions from others with the same name. */
  owner: string;
}

export interface NewSession {
  name: string;
  cwd: string;
  /** At least two words: tmux hands a single word to a shell. */
  command: readonly string[];
  owner: string;
  columns?: number;
  rows?: number;
  /** By default the pane stays after its program exits, so that its last words can be read. */
  closeOnExit?: boolean;
}

/** The server outlives whoever starts it, so it inherits no secret and no task's marker. */
const SERVER_VARIABLES = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TERM", "TMUX_TMPDIR"];
const NO_SERVER = /no server running|error connecting to|server exited|lost server|no current target/;
const PANE_FORMAT =
  "#{pane_id}\t#{pane_pid}\t#{pane_dead}\t#{pane_dead_status}\t#{session_attached}\t#{session_name}\t#{@cosaw_owner}";

/** tmux takes an argument's trailing `;` for a command separator, even in an argument array. */
function literal(argument: string): string {
  return argument.endsWith(";") ? `${argument.slice(0, -1)}\\;` : argument;
}

function parsePane(line: string): Pane {
  const [id = "", pid, dead, status, clients, session = "", owner = ""] = line.split("\t");
  return {
    id,
    session,
    owner,
    pid: Number(pid),
    dead: dead === "1",
    attached: Number(clients) > 0,
    exitStatus: status ? Number(status) : undefined,
  };
}

/** One tmux server, named by its socket label. Any label but `default` is private and reads no user config. */
export class Tmux {
  readonly env: Environment;

  constructor(
    readonly socket: string,
    env: Environment = process.env,
  ) {
    const inherited = SERVER_VARIABLES.filter((name) => env[name] !== undefined);
    this.env = Object.fromEntries(inherited.map((name) => [name, env[name]]));
  }

  /** The argument array that runs the commands in order, in one call. */
  commandLine(...commands: (readonly string[])[]): string[] {
    const config = this.socket === "default" ? [] : ["-f", "/dev/null"];
    const chained = commands.flatMap((command) => [";", ...command.map(literal)]).slice(1);
    return ["tmux", "-u", "-L", this.socket, ...config, ...chained];
  }

  attempt(commands: (readonly string[])[], input?: string): Promise<RunResult> {
    return run(this.commandLine(...commands), { env: this.env, cwd: "/", input });
  }

  async call(commands: (readonly string[])[], input?: string): Promise<string> {
    let result = await this.attempt(commands, input);
    // A server whose last session just closed may still accept a client, then exit before serving it.
    for (let retry = 0; retry < 3 && result.stderr.includes("server exited"); retry++) {
      result = await this.attempt(commands, input);
    }
    if (result.code !== 0) throw new Error(`tmux ${commands[0]?.[0]} failed: ${result.stderr.trim()}`);
    return result.stdout;
  }

  async listPanes(): Promise<Pane[]> {
    const panes = await this.readPanes();
    // On a busy host tmux 3.3 can miss a SIGCHLD, and then has no exit status until another child of its own ends.
    const isUnreaped = ({ dead, pid }: Pane): boolean => dead && readProcess(pid)?.zombie === true;
    if (!panes.some(isUnreaped)) return panes;
    await this.attempt([["run-shell", "true"]]);
    return this.readPanes();
  }

  private async readPanes(): Promise<Pane[]> {
    const result = await this.attempt([["list-panes", "-a", "-F", PANE_FORMAT]]);
    if (result.code === 0) return result.stdout.split("\n").filter(Boolean).map(parsePane);
    if (NO_SERVER.test(result.stderr)) return [];
    throw new Error(`tmux list-panes failed: ${result.stderr.trim()}`);
  }

  async newSession(session: NewSession): Promise<Pane> {
    const { name, cwd, command, owner, columns = 120, rows = 40, closeOnExit } = session;
    const size = ["-x", String(columns), "-y", String(rows)];
    const folder = cwd.replaceAll("#", "##");
    const line = await this.call([
      ["new-session", "-d", "-P", "-F", PANE_FORMAT, "-s", name, "-c", folder, ...size, "--", ...command],
      ["set-option", "-w", "-t", `=${name}:`, "remain-on-exit", closeOnExit ? "off" : "on"],
      ["set-option", "-t", `=${name}:`, "@cosaw_owner", owner],
    ]);
    return { ...parsePane(line.replace(/\n$/, "")), owner };
  }

  /** Succeeds if the session is already gone. */
  async killSession(name: string): Promise<void> {
    const { code, stderr } = await this.attempt([["kill-session", "-t", `=${name}`]]);
    const isGone = code === 0 || stderr.includes("can't find session") || NO_SERVER.test(stderr);
    if (!isGone) throw new Error(`tmux kill-session failed: ${stderr.trim()}`);
  }

  /** Whether the server still runs, but has lost its last session and is about to exit. */
  async isExiting(): Promise<boolean> {
    return (await this.attempt([["list-sessions"], ["show-options", "-sv", "exit-empty"]])).stdout === "on\n";
  }

  async killServer(): Promise<void> {
    await this.attempt([["kill-server"]]);
  }

  /** The visible screen, or undefined if the pane is gone. */
  async capture(
    pane: string,
    options: { colour?: boolean; history?: number; unwrapped?: boolean } = {},
  ): Promise<string | undefined> {
    const flags = [...(options.colour ? ["-e"] : []), ...(options.history ? ["-S", `-${options.history}`] : [])];
    const result = await this.attempt([
      ["capture-pane", "-p", ...flags, ...(options.unwrapped ? ["-J"] : []), "-t", pane],
    ]);
    return result.code === 0 ? result.stdout : undefined;
  }

  /** A bracketed paste of the text and then, if one is named, another of a file's raw bytes. */
  async pasteText(pane: string, text: string, thenFile?: string): Promise<void> {
    const buffer = `cosaw-${crypto.randomUUID()}`;
    const sources = thenFile ? ["-", thenFile.replaceAll("#", "##")] : ["-"];
    const pastes = sources.flatMap((source) => [
      ["load-buffer", "-b", buffer, source],
      ["paste-buffer", "-d", "-p", "-r", "-b", buffer, "-t", pane],
    ]);
    await this.call([leaveCopyMode(pane), ...pastes], text);
  }

  /** Presses keys by tmux's names for them, such as `Enter` or `C-u`. */
  async sendKeys(pane: string, ...keys: string[]): Promise<void> {
    await this.call([leaveCopyMode(pane), ["send-keys", "-t", pane, "--", ...keys]]);
  }
}

/** A person scrolling back puts the pane in copy mode, where keys never reach the program. */
function leaveCopyMode(pane: string): string[] {
  return ["copy-mode", "-q", "-t", pane];
}
