/** @jsxImportSource ../jsx */
import type { TrackedWorkflow } from "../../shapes.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { workflowPath } from "../text/paths.ts";
import { ActionButton, ActionForm } from "./controls.tsx";

/** The controls that decide when a workflow runs. */

export function Continue({ workflow: { id, need } }: { workflow: TrackedWorkflow }): Markup {
  return (
    <ActionForm id={`continue.${id}`} action={`${workflowPath(id)}/retry`} class="actions">
      {need?.kind === "budget" && (
        <input
          name="budget"
          inputmode="decimal"
          aria-label="New budget, in dollars"
          placeholder="New budget, in dollars"
          required
        />
      )}
      <button type="submit" class="primary">
        Continue
      </button>
    </ActionForm>
  );
}

export function ScheduleControls({ workflow }: { workflow: TrackedWorkflow }): Child {
  const { id, status, queued, paused, position = 1, landed, undone_by, target } = workflow;
  const path = workflowPath(id);
  const canPause = !paused && (queued || ["planning", "running", "needs_input"].includes(status));
  return [
    paused && <Continue workflow={workflow} />,
    queued && !paused && <ActionButton action={`${path}/retry`}>Begin now</ActionButton>,
    queued && position > 1 && <ActionButton action={`${path}/move/${position - 1}`}>Move up</ActionButton>,
    queued && <ActionButton action={`${path}/move/${position + 1}`}>Move down</ActionButton>,
    canPause && <ActionButton action={`${path}/pause`}>Pause</ActionButton>,
    landed && !undone_by && (
      <ActionButton
        action={`${path}/undo`}
        look="danger"
        confirm={`Revert this workflow's changes on ${target}, with a new commit?`}
      >
        Undo
      </ActionButton>
    ),
  ];
}
