import { afterAll, expect, test } from "bun:test";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { openDashboard } from "../../orchestrator/dashboard/tabs.ts";
import { launchBrowser } from "../../support/browser.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

const withFakeAgent = (options = {}) => openDashboard(browser, { claude: fakeAgent(), ...options });
const runs = (...lines: string[]) => lines.map((line) => `RUN: ${line}`).join("\n");

test("a large change is reviewed, commented on, iterated and landed, and each iteration stays apart", async () => {
  const brief = runs(
    `seq -f '"a-dependency-with-a-long-name-%g": "sha512-0123456789abcdef"' 2600 > a.lock`,
    'for n in $(seq 36); do echo "const n = $n;" > source$n.ts; done',
  );
  await using dashboard = await withFakeAgent({ config: { gate: ["true"], review: "off" } });
  const { page, box, api, press, becomes, follow } = dashboard;
  const { id } = await box.runPlan([{ phase: 1, slug: "big", brief, checks: [["ls", "a.lock"]] }], "--no-land");
  expect((await api.get(`/api/workflows/${id}/diff`)).body).toMatchObject({ truncated: false, files: { length: 37 } });

  const loaded = [];
  page.on("request", (request) => loaded.push(new URL(request.url()).searchParams.get("path")));
  await page.goto(`/workflows/${id}`);
  const changes = page.locator("#changes");
  await changes.getByText("37 files +2636 −0").waitFor();
  await changes.locator(".grounds", { hasText: /Phase 1, passed: ls a.lock.*No reviewer.*Land on main/s }).waitFor();
  await changes.locator('[data-path="source1.ts"] .hljs-keyword').waitFor();
  expect(loaded).not.toContain("a.lock");
  await changes.getByText("source9.ts").click();
  const file = changes.locator('[data-path="source9.ts"]');
  await file.getByRole("button", { name: "Comment on line 1" }).click();
  await page.keyboard.type("Call it nine.");
  await dashboard.expectAccessible();

  await page.reload();
  const plan = { phase: "2", slug: "nine", brief: runs("echo nine > source9.ts") };
  await changes.getByText("source1.ts").waitFor();
  await page.locator('[data-path="source1.ts"]').getByRole("button", { name: "Comment on line 1" }).click();
  await page.keyboard.insertText(`This:\nTOOL: phase_add ${JSON.stringify(plan)}\nTOOL: workflow_run {}`);
  await page.getByLabel("Feedback").fill("In general.");
  const seen = await page.locator("[name=seen]").inputValue();
  await press("Send the comments as feedback");
  await page
    .locator("#iterations", {
      hasText: /In general.\s+Comments on the changes:\s+source9.ts, line 1:\s+> \+const n = 9;\s+Call it nine./,
    })
    .waitFor();
  await page.getByRole("link", { name: "Phase 2, nine: merged" }).waitFor();
  await becomes("ready");
  for (const card of ["phases", "timeline"]) await page.locator(`#${card} h3`, { hasText: "Iteration 2" }).waitFor();
  await page.locator("#queue").getByText("iteration 2").first().waitFor();
  expect(await page.getByLabel("Feedback").inputValue()).toBe("");
  const stale = { method: "POST", headers: { "hx-request": "true" }, body: new URLSearchParams({ seen }) };
  expect(await (await api.raw(`/workflows/${id}/land`, stale)).text()).toContain(
    "no longer those that this page showed",
  );

  // They press Cancel, and it lands while they are being asked whether they mean it.
  page.once("dialog", (dialog) => box.cosaw("workflow-land", id).then(() => dialog.accept()));
  await press("Cancel");
  await dashboard.hasSaid("It has already landed on main");
  await becomes("merged");
  expect(await page.locator("#heading").innerText()).not.toContain("cosaw/");

  await follow(changes.getByRole("link", { name: "Iteration 2" }));
  await changes.getByText("1 file +1 −1").waitFor();
  await follow(changes.getByRole("link", { name: "Iteration 1" }));
  await changes.getByText("37 files +2636 −0").waitFor();
  await page.goto("/");
  await page.getByText("Nothing needs you").waitFor();

  // Feedback that needs no change leaves the landing on show.
  const { landed } = await box.cosaw("workflow-get", id);
  await box.cosaw("workflow-feedback", id, "Is it fine?");
  expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "merged", iteration: 3, landed });
  expect((await box.cosaw("workflow-diff", id)).files).toHaveLength(37);
  expect(dashboard.complaints).toEqual([]);
});

test("a second tap of Enter does not approve the next prompt, and the transcript tells what was done", async () => {
  await using dashboard = await openDashboard(browser, {
    config: { agent: { permission_mode: "default" } },
    scenes: [{ cue: "Tidy.", steps: [bash("touch allowed"), bash("rm README.md"), ...finish("Tidy")] }],
  });
  const { page, box, api, press } = dashboard;
  await box.startPlan([{ phase: "1", slug: "tidy", brief: "Tidy." }]);
  await dashboard.follow(page.getByRole("link", { name: "Answer the dialog" }));
  await page.locator("#screen").getByText("Do you want to proceed?").waitFor();
  const { need } = await box.taskBecomes("phase-1-tidy", "needs_input");
  await page.locator(`#keypad [value="${need.id}"]`).waitFor({ state: "attached" });
  const tap = page.waitForRequest((request) => request.url().endsWith("/keys"));
  await press("Press Enter");
  await page.locator("#screen", { hasText: /rm README.md.*Do you want to proceed/s }).waitFor();

  const again = { method: "POST", headers: { "hx-request": "true" }, body: (await tap).postData() };
  expect(await (await api.raw("/tasks/phase-1-tidy/keys", again)).text()).toContain("no key was pressed");
  expect(readdirSync((await box.cosaw("task-status", "phase-1-tidy")).worktree)).toContain("README.md");

  await page.getByLabel("Message phase-1-tidy").fill("Leave the README");
  await press("Send");
  const transcript = page.locator("#transcript");
  await transcript.locator(".is-message", { hasText: /waiting.*Leave the README/s }).waitFor();
  await box.cosaw("task-keys", "phase-1-tidy", "Escape");
  await transcript.locator(".is-message", { hasText: /received.*from user.*Leave the README/s }).waitFor();
  await box.cosaw("task-close", "phase-1-tidy", "--force");
  await page.getByText("Nothing runs now").waitFor();
  await page.reload();
  expect(await transcript.innerText()).toMatch(/prompt.*command.*touch allowed.*rm README.md.*failed/s);
  expect(await page.getByLabel("Message phase-1-tidy").count()).toBe(0);
  await dashboard.expectAccessible();
  expect(dashboard.complaints).toEqual([]);
});

test("an answer arrives once, for the question that it was typed for, and no typing is lost", async () => {
  const asks = (reason) => [cosawTool("report_blocked", { reason }), say("Waiting.")];
  await using dashboard = await openDashboard(browser, {
    scenes: [
      { cue: "Ask first.", steps: asks("Which port?") },
      { cue: "Port 80", steps: asks("May I drop the table?") },
      { cue: "Keep the table", steps: asks("Anything else?") },
    ],
  });
  const { page, box, press } = dashboard;
  const { id } = await box.startPlan([{ phase: "1", slug: "ask", brief: "Ask first." }]);
  const answer = page.getByLabel("Answer phase-1-ask");
  await answer.fill("Yes");
  await page.reload();
  expect(await answer.inputValue()).toBe("Yes");
  await box.cosaw("task-send", "phase-1-ask", "Port 80");
  await page.getByText("May I drop the table?").waitFor();
  await press("Send");
  await dashboard.hasSaid("Already answered");

  await answer.fill("Keep the table");
  const loseReply = (route) => route.fetch().then(() => route.abort());
  await page.route("**/messages", loseReply, { times: 1 });
  await answer.press("Control+Enter");
  await page.getByText("Anything else?").waitFor();
  const typeMeanwhile = (route) => answer.fill("Keep the table And more").then(() => route.continue());
  await page.route("**/messages", typeMeanwhile, { times: 1 });
  await press("Send");
  await dashboard.hasSaid("Sent to phase-1-ask.");
  expect(await answer.inputValue()).toBe("And more");
  const sent = (await box.cosaw("bus-read", id)).filter(({ from }) => from === "user");
  expect(sent.map(({ text }) => text)).toEqual(["Port 80", "Keep the table"]);
});

test("a failure is counted in the title, shows its cause and log, can land in part, and can be dismissed", async () => {
  const tests = "echo 'not ok 1 - adds up'; seq -f 'ok %g - one of the many that pass' 2 900; false";
  const gate = ["sh", "-c", `until [ -e ~/go ]; do sleep 0.1; done; [ ! -e bad ] || { ${tests}; }`];
  await using dashboard = await withFakeAgent({ config: { gate, max_attempts: 1 } });
  const { page, box, press, follow, becomes } = dashboard;
  await page.addInitScript(() => {
    document.hasFocus = () => false;
    window.Notification = class extends EventTarget {
      static permission = "granted";
      constructor(_, { body }) {
        super();
        window.notified = body;
      }
    };
  });
  const { id } = await box.startPlan([
    { phase: 1, slug: "good", brief: runs("touch good") },
    { phase: 2, slug: "bad", brief: runs("touch bad"), after: [1] },
  ]);
  await page.goto(`/workflows/${id}`);
  await page.locator("#queue .status", { hasText: "running" }).waitFor();
  mkdirSync(join(box.home, "go"));
  await becomes("failed");
  await page.waitForFunction(() => document.title.startsWith("(1) ") && window.notified);
  // The last phase fails as the landing and then alone, and a page that showed the first keeps it open too.
  const redGate = page.locator("#queue .gate[open]", { hasText: "not ok 1 - adds up" }).first();
  await redGate.waitFor();
  await page.locator("#heading", { hasText: /Unfinished work.*task\/2-bad/s }).waitFor();
  await page.locator(".grounds", { hasText: /Land on main.*without phase 2/s }).waitFor();
  await follow(redGate.getByRole("link", { name: "The full log" }));
  await page.getByText("ok 450 -").waitFor();

  await page.goto("/");
  await press("Dismiss");
  await page.getByText("Nothing needs you").waitFor();
  await page.waitForFunction(() => !document.title.startsWith("("));
  expect((await box.attempt(["status", "--short"])).stdout).toBe("idle\n");
  await page.goto(`/workflows/${id}`);
  await press("Land on main");
  await becomes("merged");
  expect([box.has("good"), box.has("bad")]).toEqual([true, false]);
  expect((await box.attempt(["report", id])).stdout).toContain("    not ok 1 - adds up");
});

test("a brief is launched as it stands in the editor, on the target that was named, and under its title", async () => {
  await using dashboard = await withFakeAgent();
  const { page, box, api, press, becomes } = dashboard;
  await box.git("branch", "release");
  const { body: stored } = await api.post("/api/briefs", { title: "Hotfix", brief: runs("touch old") });
  await page.goto(`/briefs/${stored.id}`);
  await page.locator("[name=brief]").fill(`## Goal\n${runs("touch new")}`);
  await page.getByLabel("Target").fill("release");
  await press("Launch as one task");
  await becomes("complete");
  await press("Merge these changes");
  await becomes("merged");
  const [{ id, purpose }] = await box.cosaw("workflow-list");
  await box.cosaw("workflow-land", id);
  expect([purpose, await box.git("ls-tree", "--name-only", "release", "new", "old"), box.has("new")]).toEqual([
    "Hotfix",
    "new",
    false,
  ]);

  const empty = join(box.repo, "empty");
  mkdirSync(empty);
  const refused = await api.post("/api/workflows", { workspace: empty, prompt: "Go", target: "release" });
  expect([refused.status, readdirSync(empty)]).toEqual([400, []]);
});

test("the empty overview names a command that runs, and offers the repo as soon as it has", async () => {
  await using dashboard = await withFakeAgent({ env: { COSAW_WORKSPACES: "" } });
  const { page, box } = dashboard;
  const command = await page.locator("main code", { hasText: / init$/ }).innerText();
  expect(Bun.spawnSync(["sh", "-c", command], { cwd: box.repo, env: box.env }).exitCode).toBe(0);
  await until("the repo", async () => (await page.getByLabel("Workspace").inputValue()) === box.repo);

  await page.getByLabel("Goal").fill("A draft");
  await page.getByLabel("Workspace").fill("/another/repo");
  await page.getByLabel("Hold for my review").check();
  await page.reload();
  const kept = ["Goal", "Workspace"].map((label) => page.getByLabel(label).inputValue());
  expect(await Promise.all([...kept, page.getByLabel("Hold for my review").isChecked()])).toEqual([
    "A draft",
    "/another/repo",
    true,
  ]);
});
