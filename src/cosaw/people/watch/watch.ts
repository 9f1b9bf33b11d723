import { setTimeout as sleep } from "node:timers/promises";
import { ProcessTerminal, TuiAltScreen } from "@earendil-works/pi-tui";
import { shellSurface } from "../../../engine/contract/surfaces.ts";
import { attachCommand, type Caller } from "../../../engine/index.ts";
import { ownCommand, runAsWrapper } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import { paintFor } from "../../cli/style.ts";
import { awaitEnter } from "../../cli/terminal.ts";
import { type Excursion, Watch } from "./controller.ts";

const REFRESH_MS = 700;

async function visit(caller: Caller, { to, item: { workflow, task } }: Excursion): Promise<void> {
  const { repo } = workflow;
  if (to === "attach") {
    const { command, env } = await attachCommand(caller, { session: task?.session ?? "", repo });
    await runAsWrapper(command, env);
    return;
  }
  const name = to === "report" ? workflow.id : (task?.session ?? workflow.id);
  await runAsWrapper([...ownCommand(), to, `--repo=${repo}`, name], caller.env);
  // A text that needs no pager would vanish at once.
  await awaitEnter();
}

/** Takes the terminal until the person quits. */
export async function watch(outside: Caller, repo?: string): Promise<undefined> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new Refusal("invalid", "--watch needs a terminal. Leave it out to print the status once.");
  }
  // A warning would be written over the view.
  const caller = { ...outside, warn: () => {} };
  const terminal = new ProcessTerminal();
  const tui = new TuiAltScreen(terminal, true, undefined, { mouse: false });
  const quitting = new AbortController();
  const style = { paint: paintFor(process.stdout), surface: shellSurface(caller.env) };
  let isAway = false;

  const view = new Watch(caller, repo, {
    look: () => ({ ...style, columns: terminal.columns }),
    height: () => terminal.rows,
    redraw: () => isAway || tui.requestRender(),
    quit: () => quitting.abort(),
    async leaveFor(excursion) {
      isAway = true;
      tui.stop({ preserveScreen: true });
      await visit(caller, excursion).finally(() => {
        isAway = false;
        tui.start();
        tui.requestRender(true);
      });
    },
  });
  await view.refresh();

  // In order, since what a key means depends on those before it.
  let keys = Promise.resolve();
  const root = {
    render: () => view.render(),
    invalidate: () => {},
    handleInput(data: string): void {
      keys = keys.then(() => view.attempt(() => view.press(data)));
    },
  };
  tui.addChild(root);
  tui.setFocus(root);
  tui.start();
  const { signal } = quitting;
  while (await sleep(REFRESH_MS, true, { signal }).catch(() => false)) {
    if (!isAway) await view.attempt(() => view.refresh());
  }
  tui.stop({ preserveScreen: true });
}
