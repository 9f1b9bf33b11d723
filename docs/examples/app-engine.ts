// A minimal app engine: it asks for an app, checks it, and feeds failures back until it is healthy.
//
//   COSAW_TOKEN=… bun docs/examples/app-engine.ts <workspace> <prompt> <health check command…>

const [workspace, prompt, ...healthCheck] = process.argv.slice(2);
const { COSAW_ORCHESTRATOR_URL: url = "http://127.0.0.1:9763", COSAW_TOKEN: token } = process.env;
const UNDER_WAY = ["open", "planning", "running"];

interface Workflow {
  id: string;
  status: string;
  reason?: string;
  iteration: number;
}

function giveUp(message: string): never {
  console.error(message);
  process.exit(1);
}

/** The Idempotency-Key makes it safe to send a request again while the orchestrator restarts. */
async function call(path: string, body?: object): Promise<Workflow> {
  const request = {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      "idempotency-key": crypto.randomUUID(),
    },
  };
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url + path, request).catch(() => undefined);
    if (response?.ok) return (await response.json()) as Workflow;
    const mayPass = !response || response.status === 503;
    if (!mayPass || attempt === 10) giveUp((await response?.text()) ?? `Nothing answers at ${url}.`);
    await Bun.sleep(1000);
  }
}

if (healthCheck.length === 0) giveUp("Usage: app-engine.ts <workspace> <prompt> <health check command…>");

let workflow = await call("/api/workflows", { workspace, prompt });
for (;;) {
  while (UNDER_WAY.includes(workflow.status)) {
    await Bun.sleep(500);
    workflow = await call(`/api/workflows/${workflow.id}`);
  }
  if (workflow.status !== "merged") giveUp(`${workflow.id} is ${workflow.status}: ${workflow.reason}`);

  // Building, deploying and checking are the app engine's job, never the orchestrator's.
  const check = Bun.spawnSync(healthCheck, { cwd: workspace });
  console.log(`Iteration ${workflow.iteration} merged, and is ${check.success ? "healthy" : "not healthy"}.`);
  if (check.success) break;

  // Past max_iterations this is refused with 409, which ends the loop.
  const feedback = `The health check failed:\n${check.stdout}${check.stderr}`;
  workflow = await call(`/api/workflows/${workflow.id}/feedback`, { feedback });
}
