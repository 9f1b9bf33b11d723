/** @jsxImportSource ../jsx */
import type { Orchestrator } from "../../orchestrator.ts";
import { type Address, numberIn } from "../form.ts";
import { type Page, page } from "../live/page.tsx";
import { Card } from "../parts/blocks.tsx";
import { Pager } from "../parts/pager.tsx";
import { STEPS_TO_A_PAGE, Steps, transcriptPath } from "../parts/transcript.tsx";
import { taskPath } from "../text/paths.ts";

/** Earlier steps, whole. They do not change, so it has no region. */
export async function transcriptPage({ tasks }: Orchestrator, { session = "", before }: Address): Promise<Page> {
  const [steps, latest] = await Promise.all([
    tasks.read("task_transcript", session, { before: numberIn(before), limit: STEPS_TO_A_PAGE }),
    tasks.read("task_transcript", session, { limit: 1 }),
  ]);
  const [first = 1, last = 0, total = 0] = [
    steps[0]?.number,
    steps.findLast(({ number }) => number)?.number,
    latest[0]?.number,
  ];
  const links = {
    First: first > 1 && transcriptPath(session, { before: STEPS_TO_A_PAGE + 1 }),
    Earlier: first > 1 && transcriptPath(session, { before: first }),
    Later: last < total && transcriptPath(session, { before: last + STEPS_TO_A_PAGE + 1 }),
    Latest: last < total && transcriptPath(session),
  };
  return page({
    title: `What ${session} did`,
    section: "workflows",
    regions: {},
    body: () => (
      <>
        <header class="heading">
          <p class="trail">
            <a href="/workflows">Workflows</a> / <a href={taskPath(session)}>{session}</a>
          </p>
          <h1>What it did</h1>
        </header>
        <Card title={last > 0 ? `Steps ${first} to ${last} of ${total}` : "Steps"}>
          <Pager links={links}>
            <Steps steps={steps} session={session} />
          </Pager>
        </Card>
      </>
    ),
  });
}
