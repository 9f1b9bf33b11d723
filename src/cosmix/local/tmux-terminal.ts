import { randomInt } from "node:crypto";
import { rmSync } from "node:fs";
import { type Environment, start } from "../../host/program.ts";
import { Tmux } from "../../host/tmux.ts";

/** Ids count from 1, as a terminal's do, where tmux's count from 0. */
export interface TerminalPane {
  id: number;
  tab: number;
  /** Within its tab. */
  active: boolean;
  tabActive: boolean;
  cols: number;
  rows: number;
  x: number;
  y: number;
  cursor: string;
  pid: number;
  title: string;
}

const SESSION = "term";
const ATTACHED = "attached";
const IN_SESSION_FOLDER = ["-c", "#{session_path}"];
const KEYS_PER_COMMAND = 512;
const PANE_FORMAT = [
  "#{pane_id} #{window_id} #{pane_active} #{window_active} #{pane_width} #{pane_height}",
  "#{pane_left} #{pane_top} #{cursor_x},#{cursor_y} #{pane_pid} #{window_name}",
].join(" ");

const paneTarget = (id: number): string[] => ["-t", `%${id - 1}`];
const tabTarget = (id: number): string[] => ["-t", `@${id - 1}`];

function parsePane(line: string): TerminalPane {
  const [pane = "", window = "", active, tabActive, cols, rows, x, y, cursor = "", pid, ...title] = line.split(" ");
  return {
    id: Number(pane.slice(1)) + 1,
    tab: Number(window.slice(1)) + 1,
    active: active === "1",
    tabActive: tabActive === "1",
    cols: Number(cols),
    rows: Number(rows),
    x: Number(x),
    y: Number(y),
    cursor,
    pid: Number(pid),
    title: title.join(" "),
  };
}

/** One life of a terminal: a tmux server of its own, whose windows are the tabs. */
export class TmuxTerminal {
  readonly instance = randomInt(1, 2 ** 48);
  private readonly tmux: Tmux;
  private running?: { socketPath: string; lifeline: Bun.Subprocess };

  constructor(env: Environment) {
    this.tmux = new Tmux(`cosmix-${this.instance}`, env);
  }

  get started(): boolean {
    return this.running !== undefined;
  }

  get attachCommand(): string {
    return `tmux -L ${this.tmux.socket} attach`;
  }

  async start(folder: string): Promise<void> {
    const session = ["-s", SESSION, "-c", folder.replaceAll("#", "##"), "-x", "80", "-y", "24"];
    const socketPath = await this.run("new-session", "-d", "-P", "-F", "#{socket_path}", ...session);
    // This client leaves when its input closes, and the server with it: no shell outlives even a kill -9.
    const attach = this.tmux.commandLine(
      ["-C", "attach-session", "-t", `=${SESSION}`],
      ["set-option", "-g", "exit-unattached", "on"],
      ["wait-for", "-S", ATTACHED],
    );
    const lifeline = start(attach, { env: this.tmux.env, stdin: "pipe", stdout: "ignore", stderr: "ignore" });
    this.running = { socketPath: socketPath.trim(), lifeline };
    // Until it has attached, a kill would leave the server running, and a stop would let it start another.
    await Promise.race([this.tmux.attempt([["wait-for", ATTACHED]]), lifeline.exited]);
  }

  async stop(): Promise<void> {
    if (!this.running) return;
    await this.tmux.killServer();
    this.running.lifeline.kill();
    rmSync(this.running.socketPath, { force: true });
  }

  /** Every tab's panes. None once the last shell has gone. */
  async panes(): Promise<TerminalPane[]> {
    const { code, stdout } = await this.tmux.attempt([["list-panes", "-s", "-t", `=${SESSION}:`, "-F", PANE_FORMAT]]);
    return code === 0 ? stdout.split("\n").filter(Boolean).map(parsePane) : [];
  }

  screen(pane: number): Promise<string> {
    return this.run("capture-pane", "-p", ...paneTarget(pane));
  }

  /** As hex on standard input: no word is taken for a key's name, and no password shows in `ps`. */
  async type(pane: number, text: string): Promise<void> {
    const target = paneTarget(pane).join(" ");
    const keys = [...Buffer.from(text.replace(/\r?\n/g, "\r"))].map((byte) => byte.toString(16));
    const script = [`copy-mode -q ${target}`];
    for (let at = 0; at < keys.length; at += KEYS_PER_COMMAND) {
      script.push(`send-keys -H ${target} ${keys.slice(at, at + KEYS_PER_COMMAND).join(" ")}`);
    }
    await this.tmux.call([["source-file", "-"]], `${script.join("\n")}\n`);
  }

  async openTab(): Promise<TerminalPane> {
    return this.create("new-window", "-a", "-t", `=${SESSION}:{end}`);
  }

  async selectTab(tab: number): Promise<void> {
    await this.run("select-window", ...tabTarget(tab));
  }

  async closeTab(tab: number): Promise<void> {
    await this.run("kill-window", ...tabTarget(tab));
  }

  split(pane: number, direction: "h" | "v"): Promise<TerminalPane> {
    return this.create("split-window", `-${direction}`, ...paneTarget(pane));
  }

  async selectPane(pane: number): Promise<void> {
    await this.run("select-pane", ...paneTarget(pane));
  }

  async closePane(pane: number): Promise<void> {
    await this.run("kill-pane", ...paneTarget(pane));
  }

  private async create(...command: string[]): Promise<TerminalPane> {
    const line = await this.run(...command, ...IN_SESSION_FOLDER, "-P", "-F", PANE_FORMAT);
    return parsePane(line.trimEnd());
  }

  private run(...command: string[]): Promise<string> {
    return this.tmux.call([command]);
  }
}
