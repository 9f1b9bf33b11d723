import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { InputOf } from "../../engine/contract/commands/index.ts";
import { checkSize } from "../../engine/contract/fields.ts";
import type { Plan } from "../../engine/contract/plan.ts";
import { parsePlan } from "../../engine/contract/plan.ts";
import { reworded } from "../../engine/contract/remedies.ts";
import type { Workflow } from "../../engine/contract/shapes.ts";
import { shellSurface, typedProgram } from "../../engine/contract/surfaces.ts";
import { type Caller, type Config, DRIVER, describeCommands, PreparedRun } from "../../engine/index.ts";
import { readText } from "../../host/files.ts";
import { Refusal } from "../../host/refusal.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import { askAboutTerms, proveGate } from "./first-gate.ts";
import { printable } from "./style.ts";
import { agrees, say } from "./terminal.ts";

export type RunInput = Partial<InputOf<"workflow_start">> & { plan?: string; detach?: boolean; gate?: boolean };

function stateTerms({ target, agent }: PreparedRun, config: Config, lands = true): void {
  const ways = {
    merge: "moves once every phase has merged",
    branch: "stays; the run ends at a gated branch",
    pr: "gets a pull request",
  };
  const skips =
    agent.permission_mode === "bypassPermissions"
      ? ` (agents run any command${config.sandbox ? "" : " as you"}, without asking)`
      : "";
  const exceptions = Object.entries(config.sandbox ?? {}).flatMap(([kind, list]) =>
    list.length > 0 ? `; ${kind}: ${list.join(", ")}` : [],
  );
  say(`Target:       ${printable(target)} (${ways[lands ? config.land : "branch"]})`);
  say(`Gate:         ${printable(describeCommands(config.gate)) || "none, so merges are ungated"}`);
  say(`Permissions:  ${agent.permission_mode}${skips}`);
  say(`Sandbox:      ${config.sandbox ? `on${printable(exceptions.join(""))}` : "off"}`);
  say(`Agent:        ${printable([agent.name, agent.model].filter(Boolean).join(", "))}`);
}

async function readPlan(path: string): Promise<Plan> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal("invalid", `${path} is a folder, and --plan takes a file. Nothing was started.`);
  }
  const text = path === "-" ? await Bun.stdin.text() : readText(path);
  if (text === undefined) throw new Refusal("not_found", `There is no plan file ${path}. Nothing was started.`);
  return parsePlan(text, path);
}

/** Follows a workflow to its end. Ctrl-C leaves it running. */
async function watch(run: PreparedRun, id: string): Promise<Workflow> {
  const { env } = run.repo;
  const shown = (workflow: Workflow): Workflow => reworded(workflow, shellSurface(env));
  const detached = new AbortController();
  const detach = (): void => detached.abort();
  process.once("SIGINT", detach);
  try {
    return shown(await run.follow(id, { isAttended: process.stderr.isTTY, signal: detached.signal }));
  } catch (error) {
    if (!detached.signal.aborted) throw error;
    const program = typedProgram(env);
    const how = `Watch it:   ${program} workflow-wait ${id}\nCancel it:  ${program} workflow-cancel ${id}`;
    throw new FailedWith(shown(run.lastRecorded(id)), `\nDetached. The workflow is still running.\n${how}`);
  } finally {
    process.off("SIGINT", detach);
  }
}

export async function runGoal(
  { prompt, file, issue, plan: planPath, detach, plan_only, gate = true, ...options }: RunInput,
  caller: Caller,
): Promise<Workflow> {
  if (((prompt ?? file ?? issue) === undefined) === (planPath === undefined) || (planPath && plan_only)) {
    throw new Refusal(
      "invalid",
      'Give either a goal, as in run "add rate limiting", or a plan, as in run --plan plan.yaml.',
    );
  }
  const plan = planPath === undefined ? undefined : await readPlan(planPath);
  checkSize("prompt", prompt ?? "");
  // Bad input gets its one line before anything is asked or stated.
  const run = await PreparedRun.from(options, caller);
  const work = plan ?? { goal: await run.readGoal({ prompt, issue, file: file && resolve(file) }), plan_only };
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  if (gate && (await run.lacksConfig())) {
    if (canAsk) await askAboutTerms(run);
    else if (!plan_only) await proveGate(run);
    if (!canAsk && (await run.couldSandbox()))
      say("This host can keep agents in a sandbox. To have that, add --sandbox.");
  }
  if (canAsk && !options.trust && !run.isTrusted) {
    options.trust = await agrees(`Trust ${printable(run.repo.root)} in ${DRIVER.name}, so that agents can start?`);
  }
  stateTerms(run, await run.terms(), options.land);

  const started = await run.start(work, options.trust);
  if (detach || options.queue || options.after) return reworded(started, shellSurface(caller.env));
  const workflow = await watch(run, started.id);
  if (run.endedAsAsked(workflow)) return workflow;
  throw new FailedWith(
    workflow,
    `Workflow ${workflow.id} is ${workflow.status}. ${process.stderr.isTTY ? "" : printable(workflow.reason ?? "")}`.trim(),
  );
}
