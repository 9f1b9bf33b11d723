import type { InputOf } from "../contract/commands/index.ts";
import type { TranscriptStep } from "../contract/transcript.ts";
import { isOpen, isOutstanding } from "../model/task.ts";
import { taskOf } from "../model/workflow.ts";
import { currentSignals, keepTranscript } from "../session/intake.ts";
import { inboxOf } from "../session/observe.ts";
import { Runtime } from "../session/runtime.ts";
import { unreceived } from "../session/unread.ts";
import { Bus, formatMessages, wantsAttention } from "../store/bus.ts";
import { localOwner } from "../store/owner.ts";
import { readSessionEntry, sessionFolder } from "../store/sessions.ts";
import { abridged, readSteps } from "../store/transcript.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { LONGEST_FOR_MODEL } from "./changes/diff.ts";
import type { Caller } from "./handler.ts";

const STEPS_BY_DEFAULT = 1000;
const LONGEST_STEP_FOR_MODEL = 2000;

/** The latest that fit. Their numbers say where to ask for more. */
function forModel(steps: readonly TranscriptStep[]): TranscriptStep[] {
  const short = steps.map((step) => ({ ...step, text: abridged(step.text, LONGEST_STEP_FOR_MODEL) }));
  let room = LONGEST_FOR_MODEL;
  return short.slice(
    short.findLastIndex((step) => {
      room -= JSON.stringify(step).length;
      return room < 0;
    }) + 1,
  );
}

export function transcriptOf(
  caller: Caller,
  store: WorkflowStore,
  input: InputOf<"task_transcript">,
): TranscriptStep[] {
  const { session, before, after, limit = STEPS_BY_DEFAULT } = input;
  const record = store.read();
  const task = taskOf(record, session);
  const folder = sessionFolder(store.repo.home, session);
  // A session that ran elsewhere may share its name with one of this host's.
  if (readSessionEntry(folder)?.workflow_id !== store.id) return [];
  // Before the steps are copied, so that a message which arrives meanwhile is not missing from both.
  const messages = before
    ? []
    : unreceived(new Bus(store.folder), inboxOf(record, session), folder).filter(wantsAttention);
  if (isOpen(task) && localOwner(store)) {
    const runtime = new Runtime(caller, store);
    keepTranscript(runtime.driverOf(session), folder, currentSignals(runtime, session).transcript);
  }
  const status = isOutstanding(task) ? "waiting" : "unread";
  const steps = [
    ...readSteps(folder, { limit, before, after }),
    ...messages.map(
      (each): TranscriptStep => ({ at: each.at, kind: "message", text: abridged(formatMessages([each])), status }),
    ),
  ];
  return caller.viaTool ? forModel(steps) : steps;
}
