import { existsSync } from "node:fs";
import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { isRunning } from "../../../host/processes/index.ts";
import { DRIVER } from "../../drivers/index.ts";
import type { Repo } from "../../store/repo.ts";
import { activeStores, type WorkflowStore } from "../../store/workflow-store.ts";

/** One of a person's own agent windows. Clearing it keeps its process, and continuing it elsewhere keeps its conversation. */
export interface Window {
  conversation?: string;
  pid?: number;
}

function windowOf(store: WorkflowStore): Window {
  // An earlier version left the file empty.
  return readJsonIfWhole(store.localPath("driven")) ?? {};
}

/** Called in the MCP server: the window that started it drives this workflow, and so should hear from its agents. */
export function markDriven(store: WorkflowStore): void {
  const window: Window = { conversation: DRIVER.userSession?.conversationOfServer(process.env), pid: process.ppid };
  if (!store.isSnapshot) writeJson(store.localPath("driven"), window);
}

/** The workflows whose main session is a person's own agent. */
export function drivenStores(repo: Repo): WorkflowStore[] {
  return activeStores(repo).filter((store) => existsSync(store.localPath("driven")) && !store.readIfAble()?.main);
}

function isSameWindow(owner: Window, window: Required<Window>): boolean {
  return owner.conversation === window.conversation || owner.pid === window.pid;
}

export function storesDrivenBy(repo: Repo, window: Required<Window>): WorkflowStore[] {
  return drivenStores(repo).filter((store) => isSameWindow(windowOf(store), window));
}

/** Follows a window as it is cleared or continued. One that `adopts` also takes over from a window that is closed. */
export function keepDriving(repo: Repo, window: Required<Window>, { adopts }: { adopts: boolean }): WorkflowStore[] {
  return drivenStores(repo).filter((store) => {
    const owner = windowOf(store);
    const drives = isSameWindow(owner, window) || (adopts && !(owner.pid && isRunning(owner.pid)));
    if (drives && !Bun.deepEquals(owner, window)) writeJson(store.localPath("driven"), window);
    return drives;
  });
}
