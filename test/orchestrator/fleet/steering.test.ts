import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { bash, cosawTool, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";
import { createFleet, SHORT_LEASE } from "./support/fleet.ts";

test("screens, messages, metrics and cancellation reach the right agent on the right worker", async () => {
  await using fleet = await createFleet();
  const { api, signals } = fleet;
  const options = { COSAW_WORKER_SLOTS: "1", COSAW_NATS_TOKEN: "made-up-secret" };
  const workers = { a: await fleet.worker("a", options), b: await fleet.worker("b", options) };
  // It appends, since the agent runs its lines again at each message, and may be cancelled in the middle of that.
  const brief = ["env | grep -v ANTHROPIC_API_KEY >> env.txt", signals.note("told"), "STAY"];
  const ids = [await fleet.submit({ same: brief }), await fleet.submit({ same: brief })];
  const [one, other] = await Promise.all(ids.map((id) => fleet.becomes(id, ({ phases }) => phases[0].session)));
  await until("both agents", () => new Set(signals.lines("told")).size === 2);
  const { session } = one.phases[0];
  expect([session, other.phases[0].session].sort()).toEqual([
    "phase-1-same",
    expect.stringMatching(/^phase-1-same-\w+$/),
  ]);
  expect((await api.get("/api/workers")).body).toMatchObject(
    [one, other]
      .map(({ id, host }) => ({ host, status: "up", slots: 1, workflows: [id] }))
      .sort((x, y) => x.host.localeCompare(y.host)),
  );

  const path = `/api/tasks/${session}`;
  expect((await api.get(`${path}/screen`)).body).toMatchObject({
    session,
    workflow_id: one.id,
    screen: expect.stringContaining("Fake agent"),
  });
  const { diff } = (await api.get(`${path}/diff`)).body;
  expect(diff).toContain("+PATH=");
  expect(diff).not.toContain("made-up-secret");
  expect((await api.get(`${path}/context`)).body.session).toBe(session);
  await until("metrics", async () => (await api.get(`${path}/metrics`)).body[0]?.memory_bytes > 0);
  expect((await api.post(`${path}/messages`, { text: "Go on" })).status).toBe(202);
  const { body: messages } = await api.get(`/api/workflows/${one.id}/messages`);
  expect(messages).toContainEqual(expect.objectContaining({ to: session, text: "Go on" }));
  expect((await api.get(`/api/workflows/${other.id}/messages`)).body).not.toContainEqual(
    expect.objectContaining({ text: "Go on" }),
  );
  expect(await (await api.raw("/")).text()).toMatch(/URL for the fleet.*Workers.*1 of 1 in use/s);
  expect(await (await api.raw(`/workflows/${one.id}`)).text()).toContain(`<dt>Host</dt><dd>${one.host}</dd>`);

  expect((await api.post(`/api/workflows/${one.id}/feedback`, { feedback: "Too soon" })).status).toBe(409);
  expect((await api.post(`/api/workflows/${one.id}/cancel`)).body.status).toBe("cancelled");
  expect(await workers[one.host].agents()).toEqual([]);
  expect(await workers[other.host].agents()).toHaveLength(1);
  expect((await api.get(path)).body).toMatchObject({ status: "cancelled", alive: false });
  expect(await fleet.git("show", `cosaw/${one.id}/checkpoint^3:env.txt`)).toContain("PATH=");
});

test("a cancellation needs no worker to be there, and a retry takes the workflow up again", async () => {
  await using fleet = await createFleet(SHORT_LEASE);
  const { api, signals } = fleet;
  const id = await fleet.submit({ work: [signals.note("began"), signals.wait("go"), "touch work"] });
  const post = async (action: string) => (await api.post(`/api/workflows/${id}/${action}`)).body;
  expect((await post("cancel")).status).toBe("cancelled");
  expect((await api.get(`/api/workflows/${id}/log`)).body).toEqual([]);
  expect((await post("land")).error.code).toBe("conflict");

  const a = await fleet.worker("a");
  await post("retry");
  await signals.noted("began");
  await a.crash();
  expect((await post("cancel")).reason).toContain("being cancelled");
  await fleet.worker("b");
  expect(await fleet.ended(id)).toMatchObject({ status: "cancelled", host: "b" });

  signals.open("go");
  await post("retry");
  expect((await fleet.ended(id)).status).toBe("merged");
  expect(await fleet.landings()).toBe(1);
});

test("Claude Code plans a prompt on one worker, and takes its feedback on another", async () => {
  await using fleet = await createFleet();
  /** The real Claude Code, whose main session plans one phase and whose task agent runs one line. */
  const scripted = (cue: string, phase: string, line: string) => ({
    claude: undefined,
    scenes: [
      { cue: "Edit the page.", steps: [bash(line), ...finish("Edit the page")] },
      {
        cue,
        steps: [
          cosawTool("phase_add", { phase, slug: "page", brief: "Edit the page." }),
          cosawTool("workflow_run"),
          say("Running."),
        ],
      },
    ],
  });
  const a = await fleet.worker("a", {}, scripted("Add a greeting", "1", "echo hello > page"));
  const request = { repo_url: fleet.remote, prompt: "Add a greeting", max_iterations: 2 };
  const { id } = (await fleet.api.post("/api/workflows", request)).body;
  expect(await fleet.ended(id)).toMatchObject({ status: "merged", main_session: `main-${id}` });
  await a.crash();

  await fleet.worker(
    "b",
    {},
    scripted("The greeting is too quiet", "2", "sed -i.bak s/hello/HELLO/ page && rm page.bak"),
  );
  const feedback = () => fleet.api.post(`/api/workflows/${id}/feedback`, { feedback: "The greeting is too quiet" });
  expect(await feedback()).toMatchObject({ status: 202, body: { status: "planning", iteration: 2 } });
  expect(await fleet.ended(id)).toMatchObject({ status: "merged", iteration: 2, host: "b" });
  expect(await fleet.git("show", "main:page")).toBe("HELLO");
  expect(await fleet.landings()).toBe(2);
  expect((await feedback()).status).toBe(409);
});

test("a request that cannot run is refused, or fails with the cause", async () => {
  await using fleet = await createFleet();
  await fleet.worker("a");
  const reasonFor = async (more: object) => {
    const { status, reason } = await fleet.ended(await fleet.submit({ work: ["true"] }, more));
    return `${status}: ${reason}`;
  };
  const [outside, missing, untargeted] = await Promise.all([
    reasonFor({ repo_url: fleet.developer.repo }),
    reasonFor({ repo_url: `${dirname(fleet.remote)}/missing.git` }),
    reasonFor({ target: "nowhere" }),
  ]);
  expect(outside).toMatch(/^failed: .*COSAW_REPO_ALLOW/);
  expect(missing).toMatch(/^failed: .*missing.git' does not exist/);
  expect(untargeted).toMatch(/^failed: .*nowhere/s);

  const refusal = async (request: object) => (await fleet.api.post("/api/workflows", request)).body.error;
  expect((await refusal({ repo_url: "--bare", prompt: "Go" })).code).toBe("invalid");
  expect((await refusal({ repo_url: fleet.remote, prompt: "x".repeat(2 ** 20) })).message).toContain("max_payload");
});
