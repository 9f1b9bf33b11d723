/** One run of a scenario with one fault, at one call that the engine makes. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { fakeAgent } from "../fake-agent.ts";
import { createSandbox } from "../sandbox.ts";
import { until } from "../until.ts";
import { Person } from "./person.ts";
import { ATTEMPTS, createWork, projectFiles } from "./project.ts";
import { SCENARIOS } from "./scenarios.ts";
import { type Call, signatureOf, startShims } from "./shims.ts";

export const FAULT_KINDS = ["fail", "keep-failing", "cancel", "kill"] as const;

export interface Fault {
  kind: (typeof FAULT_KINDS)[number];
  /** It strikes the first step whose name begins with this, such as `save: git write-tree`. */
  step: string;
}

const RETRIES = 3;
/** A lasting fault is mended when the person's command returns, or after this long if the engine just keeps trying. */
const OUTAGE_MS = 20_000;
/** How long a step stays under way once it has been cancelled, which gives the engine the chance to interrupt it. */
const LINGER_MS = 500;
/** How often these are called depends on the clock, so only the first in a stage is a step. */
const POLLS = /^tmux (list-|capture-pane)/;

/** Names each call as a step, and strikes the chosen one. */
class Saboteur {
  readonly steps: string[] = [];
  person: Person;
  struck?: string;
  private stage?: string;
  private readonly counts = new Map<string, number>();
  private outage?: { signature: string; ends: number };
  private cancelling?: Promise<unknown>;

  constructor(private readonly fault?: Fault) {}

  async during(stage: string, act: () => Promise<unknown>) {
    this.stage = stage;
    await act();
    this.stage = undefined;
    this.outage = undefined;
    await this.cancelling;
  }

  async permit(call: Call) {
    if (!this.stage) return true;
    const signature = `${this.stage}: ${signatureOf(call, this.person.workflow)}`;
    if (this.struck) return !(signature === this.outage?.signature && Date.now() < this.outage.ends);
    const count = (this.counts.get(signature) ?? 0) + 1;
    this.counts.set(signature, count);
    if (count > 1 && POLLS.test(signatureOf(call, this.person.workflow))) return true;
    const step = `${signature} #${count}`;
    this.steps.push(step);
    if (!this.fault || !step.startsWith(this.fault.step)) return true;

    this.struck = step;
    this.person.diary.push(`${this.fault.kind} at ${step}`);
    switch (this.fault.kind) {
      case "fail":
        return false;
      case "keep-failing":
        this.outage = { signature, ends: Date.now() + OUTAGE_MS };
        return false;
      case "cancel":
        await this.cancel();
        return true;
      case "kill":
        await this.kill(call.caller);
        return true;
    }
  }

  /** Returns once the cancellation is on record. The command itself may be waiting for the step that is held here. */
  private async cancel() {
    const { box, workflow } = this.person;
    let hasReturned = false;
    this.cancelling = this.person.run("workflow-cancel", workflow).then(() => {
      hasReturned = true;
    });
    const record = join(box.repo, ".git/cosaw/workflows", workflow, "workflow.json");
    await until("the cancellation", () => hasReturned || JSON.parse(readFileSync(record, "utf8")).ending);
    await Promise.race([this.cancelling, Bun.sleep(LINGER_MS)]);
  }

  /** The supervisor, or the person's command. Its call then runs on as an orphan. */
  private async kill(caller: number) {
    if ((await this.person.box.processes()).includes(caller)) await run(["kill", "-KILL", String(caller)]);
  }
}

/** Plays a scenario until the fault has struck, recovers as a person would, and asks the oracle. */
export async function runScenario(name: string, fault?: Fault) {
  const { phases, checksFormat, prelude, stages } = SCENARIOS[name];
  const ids = phases.map((_, index) => String(index + 1));
  const saboteur = new Saboteur(fault);
  using shims = startShims((call) => saboteur.permit(call));
  await using box = await createSandbox({
    claude: fakeAgent(),
    config: { setup: ["setup"], gate: ["gate"], teardown: ["teardown"], max_attempts: ATTEMPTS },
    files: projectFiles(ids, { checksFormat }),
  });
  const work = createWork();
  const person = new Person(box, { PATH: `${shims.folder}:${box.env.PATH}` });
  saboteur.person = person;

  await person.plan(
    ids.map((phase, index) => ({ phase, work: work.command(phase, phases[index]), after: ids.slice(0, index) })),
  );
  await prelude?.(person, work);
  for (const [stage, act] of Object.entries(stages)) {
    if (!saboteur.struck) await saboteur.during(stage, () => act(person, work));
  }
  const workflow = await person.recover(saboteur.struck ? RETRIES : 0);
  const broken = await person.askOracle(workflow, work.written());
  return { broken, steps: saboteur.steps, struck: saboteur.struck, diary: person.diary };
}
