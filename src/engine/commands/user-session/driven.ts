import { existsSync } from "node:fs";
import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { isRunning } from "../../../host/processes/index.ts";
import { conversationOfServer } from "../../drivers/claude-code/hooks.ts";
import type { Repo } from "../../store/repo.ts";
import { activeStores, type WorkflowStore } from "../../store/workflow-store.ts";

/** One of a person's own Claude windows. `/clear` keeps its process, and `claude --continue` its conversation. */
export interface Window {
  conversation?: string;
  pid?: number;
}

function driverOf(store: WorkflowStore): Window {
  // An earlier version left the file empty.
  return readJsonIfWhole(store.localPath("driven")) ?? {};
}

/** Called in the MCP server: the window that started it drives this workflow, and so should hear from its agents. */
export function markDriven(store: WorkflowStore): void {
  const window: Window = { conversation: conversationOfServer(process.env), pid: process.ppid };
  if (!store.isSnapshot) writeJson(store.localPath("driven"), window);
}

/** The workflows whose main session is a person's own Claude. */
export function drivenStores(repo: Repo): WorkflowStore[] {
  return activeStores(repo).filter((store) => existsSync(store.localPath("driven")) && !store.readIfAble()?.main);
}

function isSameWindow(driver: Window, window: Required<Window>): boolean {
  return driver.conversation === window.conversation || driver.pid === window.pid;
}

export function storesDrivenBy(repo: Repo, window: Required<Window>): WorkflowStore[] {
  return drivenStores(repo).filter((store) => isSameWindow(driverOf(store), window));
}

/** Follows a window through `/clear` and `--continue`. One that `adopts` also takes over from a window that is closed. */
export function keepDriving(repo: Repo, window: Required<Window>, { adopts }: { adopts: boolean }): WorkflowStore[] {
  return drivenStores(repo).filter((store) => {
    const driver = driverOf(store);
    const drives = isSameWindow(driver, window) || (adopts && !(driver.pid && isRunning(driver.pid)));
    if (drives && !Bun.deepEquals(driver, window)) writeJson(store.localPath("driven"), window);
    return drives;
  });
}
