/** Records as the engine reports them, for tests of what the orchestrator does with a report. */
export function timeAt(seconds: number) {
  return new Date(Date.UTC(2027, 0, 1, 0, 0, seconds)).toISOString();
}

export function aWorkflow(id: string, fields: object = {}) {
  return {
    id,
    purpose: `Purpose of ${id}`,
    status: "running",
    repo: "/workspace/app",
    target: "main",
    branch: `cosaw/${id}/integration`,
    gated: true,
    iteration: 1,
    cost_usd: 0,
    created_at: timeAt(0),
    updated_at: timeAt(0),
    phases: [],
    ...fields,
  };
}

export function aTask(session: string, workflowId: string, fields: object = {}) {
  return {
    session,
    role: "task",
    workflow_id: workflowId,
    phase: "1",
    slug: "work",
    status: "running",
    alive: false,
    branch: `cosaw/${workflowId}/task/1-work`,
    worktree: `/workspace/.worktrees/${session}`,
    attempts: 1,
    cost_usd: 0,
    started_at: timeAt(0),
    ...fields,
  };
}
