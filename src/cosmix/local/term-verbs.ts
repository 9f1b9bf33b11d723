import { Refusal } from "../../host/refusal.ts";
import { invalidArgument, type TermRequest, type TypeBody } from "../term/protocol.ts";
import type { TerminalPane, TmuxTerminal } from "./tmux-terminal.ts";

/** A terminal's verbs, over its panes as they stood when one request arrived. */
export class TermVerbs {
  constructor(
    private readonly terminal: TmuxTerminal,
    private readonly panes: TerminalPane[],
    private readonly revision: number,
  ) {}

  async perform({ verb, body }: TermRequest): Promise<string> {
    switch (verb) {
      case "term.tabs":
        return this.listTabs();
      case "term.panes":
        return this.listPanes();
      case "term.snapshot":
        return this.snapshot();
      case "term.type":
        return this.type(body);
      case "term.tab.new":
        return this.openTab();
      case "term.tab.select":
        return this.selectTab(body.id);
      case "term.tab.close":
        return this.closeTab(body.id);
      case "term.pane.split":
        return this.split(body.dir.startsWith("h") ? "h" : "v");
      case "term.pane.select":
        return this.selectPane(body.id);
      case "term.pane.close":
        return this.closePane();
    }
  }

  private listTabs(): string {
    const rows = this.activePanes().map(
      ({ tab, tabActive, title, cols, rows, pid }) =>
        `id=${tab} active=${tabActive} title=${title} cols=${cols} rows=${rows} child_pid=${pid} ${this.stamp()}`,
    );
    return rows.join("\n");
  }

  private listPanes(): string {
    const rows = this.visiblePanes().map(({ id, active, cols, rows, pid, x, y, tab }) => {
      const geometry = `x=${x} y=${y} w=${cols} h=${rows}`;
      return `id=${id} active=${active} cols=${cols} rows=${rows} child_pid=${pid} ${geometry} tab=${tab} ${this.stamp()} pid=${process.pid}`;
    });
    return rows.join("\n");
  }

  private async snapshot(): Promise<string> {
    const pane = this.focusedPane();
    const { cols, rows, cursor, pid } = pane;
    return [
      `${this.identify(pane)} cols=${cols} rows=${rows} cursor=${cursor} child_pid=${pid} truncated=false lines_returned=${rows}`,
      `watch with: ${this.terminal.attachCommand}`,
      "--- screen ---",
      await this.terminal.screen(pane.id),
    ].join("\n");
  }

  private async type({ pane: id, tab = 0, text }: TypeBody): Promise<string> {
    const pane = id ? this.find(this.panes, id) : this.activePaneOf(tab);
    if (tab && pane.tab !== tab) throw invalidArgument(`pane ${id} is not in tab ${tab}. Nothing was typed.`);
    await this.terminal.type(pane.id, text);
    return `DIAGNOSTIC synthetic keys queued ${this.identify(pane)}`;
  }

  private async openTab(): Promise<string> {
    const pane = await this.terminal.openTab();
    return `opened id=${pane.tab} ${this.identify(pane)} binding=unavailable`;
  }

  private async selectTab(id: number): Promise<string> {
    const pane = this.activePaneOf(id);
    await this.terminal.selectTab(id);
    return `selected id=${id} ${this.identify(pane)}`;
  }

  private async closeTab(id: number): Promise<string> {
    await this.terminal.closeTab(this.activePaneOf(id).tab);
    const remaining = this.activePanes().length - 1;
    return `closed id=${id} ${remaining > 0 ? `remaining=${remaining}` : "last"} revision=${this.revision}`;
  }

  private async split(direction: "h" | "v"): Promise<string> {
    const pane = await this.terminal.split(this.focusedPane().id, direction);
    return `split id=${pane.id} dir=${direction} ${this.identify(pane)}`;
  }

  private async selectPane(id: number): Promise<string> {
    const pane = this.find(this.visiblePanes(), id);
    await this.terminal.selectPane(id);
    return `selected id=${id} ${this.identify(pane)}`;
  }

  private async closePane(): Promise<string> {
    const { id, tab } = this.focusedPane();
    await this.terminal.closePane(id);
    const remaining = this.visiblePanes().length - 1;
    return `closed id=${id} ${remaining > 0 ? `panes=${remaining}` : "tab-closed"} tab=${tab} revision=${this.revision}`;
  }

  /** One for each tab. */
  private activePanes(): TerminalPane[] {
    return this.panes.filter(({ active }) => active);
  }

  private visiblePanes(): TerminalPane[] {
    return this.panes.filter(({ tabActive }) => tabActive);
  }

  private focusedPane(): TerminalPane {
    return this.visiblePanes().find(({ active }) => active) ?? notFound("active pane");
  }

  private activePaneOf(tab: number): TerminalPane {
    return this.activePanes().find((pane) => pane.tab === tab) ?? notFound(`tab id=${tab}`);
  }

  private find(panes: TerminalPane[], id: number): TerminalPane {
    return panes.find((pane) => pane.id === id) ?? notFound(`pane id=${id}`);
  }

  private identify({ tab, id }: TerminalPane): string {
    return `tab=${tab} pane=${id} revision=${this.revision}`;
  }

  private stamp(): string {
    return `revision=${this.revision} instance=${this.terminal.instance}`;
  }
}

function notFound(what: string): never {
  throw new Refusal("not_found", `not-found: ${what}`);
}
