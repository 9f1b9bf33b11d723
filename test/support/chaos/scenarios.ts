/** Short runs which between them pass through launch, save, reopen, merge and landing. */
import { until } from "../until.ts";
import { PATIENCE, type Person, sessionOf } from "./person.ts";
import { type createWork, EVERY_KIND } from "./project.ts";

type Act = (person: Person, work: ReturnType<typeof createWork>) => Promise<unknown>;

export interface Scenario {
  /** The kinds of work that each phase does. Each comes after the one before. */
  phases: string[][];
  checksFormat?: boolean;
  /** Leads up to the stages, and is spared faults. */
  prelude?: Act;
  stages: Record<string, Act>;
}

const SESSION = sessionOf("1");

export const SCENARIOS: Record<string, Scenario> = {
  /** One task, a command at a time, onto a target that has moved. */
  "by-hand": {
    phases: [EVERY_KIND],
    stages: {
      async launch(person) {
        const { brief } = await person.box.cosaw("phase-brief", person.workflow, "1");
        const launched = await person.run("task-launch", person.box.repo, "1", "chaos", brief);
        if (launched) await person.run("task-wait", SESSION, PATIENCE);
      },
      async send(person) {
        await person.send("1");
        await person.run("task-wait", SESSION, PATIENCE);
      },
      save: (person) => person.run("task-close", SESSION, "--force"),
      async merge(person) {
        const task = await person.run("task-merge", SESSION, PATIENCE);
        // An agent that has work left over is asked about it first.
        if (task && task.status !== "merged") await person.run("workflow-wait", person.workflow, PATIENCE);
      },
      async land(person) {
        await person.box.commit({ "src/later": "import library\n" });
        await person.run("workflow-land", person.workflow, PATIENCE);
      },
    },
  },

  /** An agent is cancelled at work with a message waiting, and retried. The gate rejects the record. */
  cancelled: {
    phases: [[...EVERY_KIND, "endless"]],
    checksFormat: true,
    async prelude(person, work) {
      await person.run("workflow-run", person.workflow);
      await until("the agent to be at work", work.isBusy);
      await person.send("1");
    },
    stages: {
      save: (person) => person.run("workflow-cancel", person.workflow),
      retry: (person) => person.runToRest(),
    },
  },

  /** The second phase deletes a module that the first one's gate has built, so only a clean gate asks for a repair. */
  "stale-build": {
    phases: [["tracked"], ["breaking"]],
    stages: { run: (person) => person.runToRest() },
  },
};
