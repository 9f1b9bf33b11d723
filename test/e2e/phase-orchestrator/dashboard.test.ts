import { afterAll, expect, test } from "bun:test";
import { openDashboard } from "../../orchestrator/dashboard/tabs.ts";
import { aTask, aWorkflow } from "../../orchestrator/support/records.ts";
import { launchBrowser } from "../../support/browser.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const browser = await launchBrowser();

const withFakeAgent = (options = {}) => openDashboard(browser, { claude: fakeAgent(), ...options });

afterAll(() => browser.close());

test("a goal from the form reaches merged without a reload, by way of a red gate", async () => {
  // A turn that is over before a busy supervisor has looked is never on record as running.
  const shownRunning = Promise.withResolvers();
  await using dashboard = await openDashboard(browser, {
    config: { gate: ["sh", "-c", "! grep -s BROKEN limit.ts"] },
    scenes: [
      {
        cue: "# Plan this goal",
        steps: [
          cosawTool("phase_add", { phase: "1", slug: "limiter", brief: "Write the **limiter**." }),
          cosawTool("workflow_run"),
          say("Running."),
        ],
      },
      {
        cue: "Write the **limiter**.",
        steps: [() => shownRunning.promise.then(() => bash("echo BROKEN > limit.ts")), ...finish("Add the limiter")],
      },
      { cue: "<output>", steps: [bash("echo works > limit.ts"), ...finish("Mend the limiter")] },
    ],
  });
  const { page, box, press, follow, becomes, expectAccessible } = dashboard;
  await page.getByText("Your first workflow").waitFor();
  await expectAccessible();

  await page.getByLabel("Goal").fill("Add rate limiting");
  await press("Start workflow");
  await page.waitForURL(/workflows\/add-rate-limiting/);
  await page.evaluate(() => (window.isSameDocument = true));
  const lane = page.locator("#timeline .lane", { hasText: "phase-1-limiter" });
  await lane.getByRole("img", { name: /running for/ }).waitFor();
  shownRunning.resolve();
  await becomes("merged");

  expect(box.read("limit.ts")).toBe("works\n");
  await page.locator("#queue .gate", { hasText: "failed" }).getByText("BROKEN").waitFor();
  await page.locator("#messages").getByText("Mend the limiter").waitFor();
  await page.locator("#changes").getByText("+works").waitFor();
  await lane.getByRole("img", { name: /running for.*merging for/ }).waitFor();
  expect(await page.evaluate(() => window.isSameDocument)).toBe(true);
  await expectAccessible();

  await follow(page.getByRole("link", { name: "Phase 1, limiter: merged" }));
  await page.locator("#brief strong", { hasText: "limiter" }).waitFor();
  await page.getByText(/Delivered .* receipt \w+/).waitFor();
  expect(await page.locator("#screen span[class*=f]").count()).toBeGreaterThan(0);
  await page.locator("#context canvas").waitFor();
  await expectAccessible();
  expect(dashboard.complaints).toEqual([]);
});

test("a blocked agent is answered from the overview, and updates leave the answer alone", async () => {
  await using dashboard = await openDashboard(browser, {
    scenes: [
      {
        cue: "Ask first.",
        steps: [cosawTool("report_blocked", { reason: "Which port?" }), say("Waiting.")],
      },
      { cue: "Use port 8080", steps: [bash("echo 8080 > port"), ...finish("Set the port")] },
    ],
  });
  const { page, box, api } = dashboard;
  await box.startPlan([{ phase: "1", slug: "port", brief: "Ask first." }]);
  await page.getByText('It asks: "Which port?"', { exact: true }).waitFor();
  await dashboard.expectAccessible();

  await page.setViewportSize({ width: 1280, height: 400 });
  await page.getByLabel("Goal").fill("A draft");
  await page.getByLabel("Answer phase-1-port").fill("Use port");
  await page.evaluate(() => scrollTo(0, 60));
  // A newer need takes the place above it.
  const stuck = { status: "needs_input", reason: "Push refused.", created_at: "2099-01-01T00:00:00.000Z" };
  await api.report(aWorkflow("newer", stuck));
  await page.getByText("2 things need you").waitFor();
  expect(await page.evaluate(() => scrollY)).toBeGreaterThanOrEqual(60);
  await page.keyboard.type(" 8080");
  await page.keyboard.press("Control+Enter");

  await page.locator(".workflows li", { hasText: "A test plan" }).locator(".status", { hasText: "merged" }).waitFor();
  expect(box.read("port")).toBe("8080\n");
  expect(await page.getByLabel("Goal").inputValue()).toBe("A draft");
  expect(dashboard.complaints).toEqual([]);
});

test("a permission dialog is answered with the keys under the live terminal", async () => {
  await using dashboard = await openDashboard(browser, {
    config: { agent: { permission_mode: "default" } },
    scenes: [{ cue: "Make a file.", steps: [bash("touch allowed"), ...finish("Add a file")] }],
  });
  const { page, box, press, becomes } = dashboard;
  const { id } = await box.startPlan([{ phase: "1", slug: "file", brief: "Make a file." }]);
  await dashboard.follow(page.getByRole("link", { name: "Answer the dialog" }));
  await page.locator("#screen").getByText("Do you want to proceed?").waitFor();
  await page.getByText(`${box.binary} attach phase-1-file`, { exact: true }).waitFor();
  await page.getByRole("img", { name: "Memory over time" }).locator("canvas").waitFor();
  await dashboard.expectAccessible();

  await press("Press Enter");

  await becomes("merged");
  await box.cosaw("workflow-wait", id);
  expect(box.has("allowed")).toBe(true);
  expect(dashboard.complaints).toEqual([]);
});

test("markup in every field stays text, even without the page's policy; review comes before landing", async () => {
  const attack = (field: string) => `"'></textarea></title><script>hit('${field}')</script><img src=x onerror=hit()>`;
  const branch = "<script>hit()</script>";
  const options = {
    claude: fakeAgent(),
    branch,
    repoName: "<img src=x onerror=hit()>",
    config: { gate: ["echo", attack("gate")] },
  };
  await using dashboard = await openDashboard(browser, options, { bypassCSP: true });
  const { page, box, api, context, press, becomes } = dashboard;
  await context.addInitScript(() => (window.hit = (field) => console.error(`Ran ${field}`)));
  async function expectInert(...texts: string[]) {
    for (const text of texts) await page.locator("main", { hasText: text }).waitFor();
    expect(await page.locator("body script, main img, [href^=javascript]").count()).toBe(0);
  }

  await page.goto("/briefs");
  await page.getByLabel("Title").fill(attack("title"));
  await page.locator("[name=brief]").fill(`\n${attack("stored")} [link](javascript:hit())`);
  await press("Save brief");
  await page.waitForURL(/briefs\/./);
  await expectInert(attack("title"), attack("stored"));
  expect(await page.locator("[name=brief]").inputValue()).toStartWith(`\n${attack("stored")}`);

  await page.goto("/");
  const brief = `${attack("brief")}\n\nRUN: echo '<script>hit(1)</script>' > '<img src=y>'\n\nBLOCK`;
  await page.getByRole("radio", { name: "Plan" }).check();
  await page
    .locator("[name=plan]")
    .fill(JSON.stringify({ purpose: attack("purpose"), phases: [{ phase: 1, slug: "x", brief }] }));
  await page.getByLabel("Hold for my review").check();
  await page.getByLabel("Workspace").fill(`/${attack("workspace")}`);
  await press("Start workflow");
  await page.locator("#notice", { hasText: "<script>hit('workspace')" }).waitFor();
  await page.keyboard.press("Escape");
  await page.getByLabel("Workspace").fill(box.repo);
  await press("Start workflow");
  await becomes("needs input");
  const workflowUrl = page.url();

  await page.goto("/tasks/phase-1-x");
  await box.tmux.pasteText("=phase-1-x:", "<script>hit(2)</script>");
  await expectInert(attack("brief"), "❯ <script>hit(2)</script>", "+<script>hit(1)</script>", "<img src=y>");
  await box.cosaw("task-keys", "phase-1-x", "C-u");
  await page.getByLabel("Message phase-1-x").fill(attack("message"));
  await press("Send");
  await becomes("merged");

  await page.goto(workflowUrl);
  await becomes("ready");
  await expectInert(attack("purpose"), attack("message"), attack("gate"), branch, "+<script>hit(1)</script>");
  expect(box.has("<img src=y>")).toBe(false);
  await press(`Land on ${branch}`);
  await becomes("merged");
  expect(box.has("<img src=y>")).toBe(true);

  await page.getByLabel("Feedback").fill(attack("feedback"));
  await press("Start iteration 2");
  await page.locator("#iterations li", { hasText: attack("feedback") }).waitFor();
  await page.goto("/");
  await api.report(aWorkflow("odd", { status: "ready", reason: attack("reason"), pr_url: "javascript:hit()" }));
  await expectInert(attack("purpose"), attack("reason"), attack("title"), "<img src=x onerror=hit()> →");
  expect(dashboard.complaints).toEqual([]);
});

test("a brief is edited, launched as a task, closed and retried; its workflow is cancelled", async () => {
  await using dashboard = await withFakeAgent();
  const { page, api, press, follow, becomes, expectAccessible } = dashboard;
  page.on("dialog", (dialog) => dialog.accept());
  const { body: stored } = await api.post("/api/briefs", { title: "Tidy up", brief: "Old text" });
  await page.goto("/briefs");
  await expectAccessible();
  await follow(page.getByRole("link", { name: "Tidy up", exact: true }));
  await page.locator("[name=brief]").fill("New text\n\nBLOCK");
  await press("Save brief");
  await page.locator("#preview").getByText("New text").waitFor();
  await expectAccessible();

  await press("Launch as one task");
  await becomes("needs input");
  await press("Close");
  await becomes("cancelled");
  await press("Retry");
  await page.getByRole("button", { name: "Close" }).waitFor();
  await follow(page.locator(".trail a").last());
  await press("Cancel");
  await becomes("cancelled");
  await press("Retry");
  await page.getByRole("button", { name: "Cancel" }).waitFor();

  await page.goto(`/briefs/${stored.id}`);
  await press("Delete");
  await page.waitForURL("/briefs");
  expect((await api.get("/api/briefs")).body).toEqual([]);
  expect(dashboard.complaints).toEqual([]);
});

test("a task that was launched by hand takes a message, then waits for its merge", async () => {
  await using dashboard = await withFakeAgent();
  const { page, box, press, becomes } = dashboard;
  await box.cosaw("task-launch", box.repo, "1", "note", "RUN: echo hello > note\nBLOCK");
  await page.goto("/tasks/phase-1-note");
  await becomes("needs input");
  await page.getByLabel("Message phase-1-note").fill("Go on");
  await press("Send");
  await dashboard.hasSaid("Sent to phase-1-note.");
  expect(await page.getByLabel("Message phase-1-note").inputValue()).toBe("");

  await page.goto("/");
  await dashboard.follow(page.getByRole("link", { name: "Review and merge" }));
  await page.locator("#changes").getByText("+hello").waitFor();
  await press("Merge these changes");
  await becomes("merged");
  expect(dashboard.complaints).toEqual([]);
});

test("an unsent answer returns with its box, and is kept when the orchestrator refuses it", async () => {
  await using dashboard = await withFakeAgent();
  const { page, api } = dashboard;
  const task = aTask("asker", "gone", {
    status: "needs_input",
    reason: "Answer with: cosaw-mcp task-send",
  });
  const answer = page.getByLabel("Answer asker");
  await api.report(aWorkflow("gone", { status: "needs_input" }), [task]);
  await answer.fill("Half a thought");
  await api.report(aWorkflow("gone", { status: "running" }));
  await page.getByText("Nothing needs you").waitFor();
  await api.report(aWorkflow("gone", { status: "needs_input" }));
  await until("the draft to return", async () => (await answer.inputValue()) === "Half a thought");

  await dashboard.press("Send");

  await page.getByText("Not done.").waitFor();
  expect(await answer.inputValue()).toBe("Half a thought");
  expect(dashboard.complaints).toEqual([]);
});

test("a hidden tab holds no connection, and more tabs than connections all stay current", async () => {
  await using dashboard = await withFakeAgent();
  const { page, api, context, connection } = dashboard;
  // A headless browser hides no tab by itself.
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await connection("live");
  let hasHungUp = false;
  page.on("requestfailed", () => (hasHungUp = true));
  await setHidden(true);
  await until("the stream to end", () => hasHungUp);
  await connection("paused");
  await api.report(aWorkflow("while-hidden"));
  await setHidden(false);
  await page.getByText("Purpose of while-hidden").waitFor();

  while (context.pages().length < 7) {
    const tab = await context.newPage();
    await tab.goto("/workflows");
    await connection("live", tab);
  }
  await api.report(aWorkflow("for-all"));
  for (const tab of context.pages()) await tab.getByText("Purpose of for-all").waitFor();
  expect(dashboard.complaints).toEqual([]);

  await dashboard.press("Sign out");
  await page.getByLabel("Link or token").waitFor();
  await dashboard.expectAccessible();
  for (const tab of context.pages().slice(1)) await connection("refused", tab);
});

test("one stream outlives a quiet minute, and the page heals after a restart", async () => {
  await using dashboard = await withFakeAgent({ env: { COSAW_PULSE_MS: "50" } });
  const { page, api, connection, complaints, startAgain } = dashboard;
  await page.clock.install();
  let quietStreams = 0;
  page.on("request", (request) => (quietStreams += request.url().endsWith("/live/workflows")));
  await page.goto("/workflows");
  await page.evaluate(() => {
    window.pulses = 0;
    document.addEventListener("pulse", () => window.pulses++);
  });
  // The pulses come fast, and the page's clock is moved on by the five seconds that each stands for.
  for (let seconds = 0; seconds <= 60; seconds += 5) {
    await page.evaluate(() => new Promise((heard) => document.addEventListener("pulse", () => heard())));
    await page.clock.runFor(5000);
  }
  await api.report(aWorkflow("after-the-quiet"));
  await page.getByText("Purpose of after-the-quiet").waitFor();
  expect([quietStreams, complaints]).toEqual([1, []]);

  await api.stop("SIGKILL");
  await page.getByText("Connection lost").waitFor();
  await (await startAgain()).report(aWorkflow("after-the-restart"));
  await page.getByText("Purpose of after-the-restart").waitFor();
  await connection("live");
  expect(await page.evaluate(() => window.pulses)).toBeGreaterThan(12);
});
