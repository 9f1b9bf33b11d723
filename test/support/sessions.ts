import { join } from "node:path";
import { answerHook } from "../../src/engine/drivers/claude-code/callbacks.ts";
import { body, leadIn } from "../../src/engine/drivers/claude-code/envelope.ts";
import { DRIVER } from "../../src/engine/drivers/index.ts";
import { promptWithUnread } from "../../src/engine/session/delivery.ts";
import { currentSignals } from "../../src/engine/session/intake.ts";
import { SessionOutbox } from "../../src/engine/session/outbox.ts";
import { Bus } from "../../src/engine/store/bus.ts";
import { sessionFolder, writeSessionEntry } from "../../src/engine/store/sessions.ts";
import { patchSignals } from "../../src/engine/store/signals.ts";
import { WorkflowStore } from "../../src/engine/store/workflow-store.ts";
import { recordAfter } from "./records.ts";
import { scratchFolder } from "./scratch.ts";

/** A workflow's files, with no repo, tmux or process. */
export function workflowOnDisk(fields) {
  const home = scratchFolder();
  const store = new WorkflowStore({ home, live: home, root: home, gitDir: home }, "w");
  store.create(recordAfter([], { state: { is: "running" }, ...fields }));
  const folderOf = (session) => sessionFolder(home, session);
  return {
    store,
    bus: new Bus(store.folder),
    driverOf: () => DRIVER,
    driverFor: () => DRIVER,
    folderOf,
    markOf: (session) => session,
  };
}

/** A session that has had its brief. The test plays Claude Code, through the real hook. */
export function briefedSession(runtime, session, role = "task") {
  const folder = runtime.folderOf(session);
  const transcript = join(folder, "transcript.jsonl");
  writeSessionEntry(runtime.store.repo, session, role, runtime.store.id);
  const conversation = { briefed: true, briefed_in: "first", conversation: "first", transcript };
  patchSignals(folder, { read_at: 1, tools_listed: true, outbox_offset: 0, ...conversation });
  const outbox = new SessionOutbox(folder);
  const hook = (hook_event_name, fields = {}) =>
    answerHook(outbox, { hook_event_name, session_id: "first", transcript_path: transcript, ...fields });
  return {
    folder,
    transcript,
    outbox,
    hook,
    /** What the supervisor does on each pass. */
    look: () => currentSignals(runtime, session),
    /** The prompt that a paste of the unread messages would make. */
    paste() {
      const { id, text } = promptWithUnread(runtime, session);
      return leadIn(id, "message", "file") + body(id, text);
    },
  };
}
