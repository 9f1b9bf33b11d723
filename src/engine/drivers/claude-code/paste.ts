import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../../host/files.ts";
import { isRunning } from "../../../host/processes/index.ts";
import type { AgentDriver, Delivery, RunningAgent } from "../driver.ts";
import { body, isOurDraft, leadIn } from "./envelope.ts";
import { keybindingsPath, keysFor } from "./keybindings.ts";
import { Terminal } from "./terminal.ts";

/** How long to wait for the hook before each look at the screen. A busy host takes two seconds. */
const PATIENCE_MS = [1500, 3000, 3000, 5000, 5000, 10_000, 10_000, 20_000];
/** Resending Enter is harmless, so it is tried this often before the text is pasted again. */
const ENTERS_PER_PASTE = 2;

async function paste(agent: RunningAgent, delivery: Delivery, step: "pasted" | "repasted"): Promise<boolean> {
  const { id, what, text, exact } = delivery;
  const terminal = new Terminal(agent);
  if (!(await terminal.clearComposer()) || delivery.isDecided()) return false;
  // A paste alters tabs and control bytes, so the lead-in points to a file that holds the user's own bytes.
  const exactFile = join(agent.folder, "deliveries", `${what}-${id}.md`);
  const pasteFile = join(agent.folder, "paste.txt");
  writeAtomically(exactFile, exact);
  writeAtomically(pasteFile, body(id, text));
  await terminal.pasteText(leadIn(id, what, exactFile), pasteFile);
  await terminal.submit();
  rmSync(pasteFile);
  delivery.log(step);
  return true;
}

/** Pastes, presses Enter, and repeats either until Claude Code's hook has the prompt. */
export const pasteDelivery: AgentDriver["deliver"] = async (agent, delivery) => {
  if (!keysFor("submit", agent.env)) {
    return { obstacle: `${keybindingsPath(agent.env)} leaves no key that submits a prompt. Bind one to chat:submit` };
  }
  if (!(await paste(agent, delivery, "pasted"))) return undefined;
  const terminal = new Terminal(agent);
  let enters = 0;
  for (const patience of PATIENCE_MS) {
    if (await delivery.awaitDecision(patience)) return undefined;
    const screen = await terminal.look();
    if (screen.kind === "dialog" || screen.kind === "overlay" || !isRunning(agent.pane.pid)) return undefined;
    // Anything but a waiting composer means that the prompt is on its way to a slow hook.
    if (screen.kind !== "composer" || screen.working || delivery.isDecided()) continue;
    const holdsTheirDraft = screen.draft !== "" && !isOurDraft(screen.draft);
    if (!holdsTheirDraft && enters++ < ENTERS_PER_PASTE) {
      await terminal.submit();
      delivery.log("enter_resent");
    } else if (await paste(agent, delivery, "repasted")) {
      enters = 0;
    }
  }
  if (delivery.isDecided()) return undefined;
  delivery.log("unconfirmed");
  throw new Error(`Its ${delivery.what} was pasted, but no receipt came from Claude Code's hook`);
};
