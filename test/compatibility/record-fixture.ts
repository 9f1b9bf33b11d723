/**
 * Writes the fixture of today's record format, if there is none yet: a git bundle whose main branch holds a finished
 * workflow's record, beside the checkpoint of another that is halfway through its second phase.
 */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { RECORD_FORMAT } from "../../src/engine/store/record-format.ts";
import { bash, cosawTool, createSandbox, finish, say } from "../support/sandbox.ts";
import { removeScratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const bundle = join(import.meta.dir, "fixtures", `record-format-${RECORD_FORMAT}.bundle`);
if (existsSync(bundle)) throw new Error(`${bundle} was released, and must stay as it is.`);

const scenes = [
  {
    cue: "Greet people.",
    within: "Plan this goal",
    steps: [
      cosawTool("phase_add", { phase: "1", slug: "greeting", brief: "Write the greeting." }),
      cosawTool("workflow_run"),
      say("Running."),
    ],
  },
  { cue: "Write the greeting.", steps: [bash("echo hello > greeting"), ...finish("Add the greeting")] },
  { cue: "Write one.", steps: [bash("echo one > one"), ...finish("Add one")] },
  { cue: "Write two.", steps: [bash("echo half > two; touch ~/half"), bash("sleep 100")] },
];

try {
  await using box = await createSandbox({ scenes, config: { gate: ["test", "-e", "README.md"] } });
  await box.cosaw("run", "Greet people.", "--id", "finished");
  const phases = [
    { phase: 1, slug: "one", brief: "Write one." },
    { phase: 2, slug: "two", brief: "Write two.\nRUN: echo whole >> two", after: [1] },
    { phase: 3, slug: "three", brief: "Write three.\nRUN: cat one two > three", after: [2] },
  ];
  await box.startPlan(phases, "--id", "halfway");
  await until("half of phase 2", () => existsSync(join(box.home, "half")));
  await box.cosaw("workflow-checkpoint", "halfway");
  await box.git("bundle", "create", bundle, "HEAD", "main", "cosaw/halfway/checkpoint");
} finally {
  removeScratch();
}
