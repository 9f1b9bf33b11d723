// Whether the review page and the transcript open as quickly for ten times as much.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { stepsInTranscript } from "../../src/engine/drivers/claude-code/steps.ts";
import { sessionFolder } from "../../src/engine/store/sessions.ts";
import { copyTranscript } from "../../src/engine/store/transcript.ts";
import { openDashboard } from "../orchestrator/dashboard/tabs.ts";
import { launchBrowser } from "../support/browser.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare, interleave, milliseconds } from "../support/measure.ts";

const ROUNDS = 15;

/** A workflow that waits for review, with files of 100 lines each, and ten steps for each file. */
async function holdWork(box, files: number) {
  const brief = `RUN: for n in $(seq ${files}); do seq -f "const f$n = %g;" 100 > file$n.ts; done`;
  const { id, phases } = await box.runPlan([{ phase: 1, slug: `files-${files}`, brief }], "--no-land");
  const [{ session }] = phases;
  const folder = sessionFolder(box.env.COSAW_HOME, session);
  const conversation = join(folder, "long.jsonl");
  for (let step = 1; step <= files * 10; step++) {
    const content = `Step ${step} of ${files * 10}. ${"Some words. ".repeat(40)}`;
    appendFileSync(conversation, `${JSON.stringify({ type: "assistant", message: { content } })}\n`);
  }
  copyTranscript(folder, stepsInTranscript, conversation);
  return { id, session, files };
}

await benchmark(async () => {
  await using browser = await launchBrowser();
  await using dashboard = await openDashboard(browser, { claude: fakeAgent() });
  const { page, box } = dashboard;
  const [small, large] = [await holdWork(box, 100), await holdWork(box, 1000)];

  async function review({ id, files }) {
    await page.goto(`/workflows/${id}`);
    await page.getByText(`${files} files +${files * 100} −0`).waitFor();
    await page.waitForFunction(() => document.querySelectorAll(".diff").length === 12);
  }
  async function transcript({ session, files }) {
    await page.goto(`/tasks/${session}/transcript`);
    await page.getByText(`Step ${files * 10} of ${files * 10}.`).waitFor();
  }
  async function task({ session, files }) {
    await page.goto(`/tasks/${session}`);
    await page.getByText(`Step ${files * 10} of ${files * 10}.`).waitFor();
  }

  const pages = {
    "Review, 1,000 files": review,
    "Transcript, 10,000 steps": transcript,
    "A task's page, with both": task,
  };
  for (const [name, open] of Object.entries(pages)) {
    const time = (work) => () => page.goto("about:blank").then(() => milliseconds(() => open(work)));
    const times = await interleave(ROUNDS, { small: time(small), large: time(large) });
    compare(`${name}, against a tenth`, times.large, times.small, 2);
  }
});
