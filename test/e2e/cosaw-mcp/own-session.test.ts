import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readScreen } from "../../../src/engine/drivers/claude-code/screen.ts";
import { Bus } from "../../../src/engine/store/bus.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

/** A terminal of the person's own, in the sandbox's environment. */
async function openTerminal(box, command) {
  const variables = Object.entries(box.env).map(([name, value]) => `${name}=${value}`);
  const { id } = await box.tmux.newSession({
    name: `person-${crypto.randomUUID()}`,
    cwd: box.repo,
    owner: "",
    command: ["env", "-i", ...variables, "sh", "-c", '"$@"; echo "Exited with $?"', "sh", ...command],
  });
  const shows = (text) =>
    until(`"${text}" on the screen`, async () => (await box.tmux.capture(id, { history: 200 })).includes(text));
  return {
    shows,
    screen: () => box.tmux.capture(id, { history: 200 }),
    press: (key) => box.tmux.sendKeys(id, key),
    async prompt(text) {
      await until(
        "an idle composer",
        async () => readScreen(await box.tmux.capture(id, { colour: true })).working === false,
      );
      await box.tmux.pasteText(id, text);
      await shows(text);
      await box.tmux.sendKeys(id, "Enter");
    },
  };
}

describe.concurrent("a person's own machine", () => {
  test("after init, their Claude drives a task, hears from it, keeps its statusline, and migrates through /clear", async () => {
    await using box = await createSandbox({
      trusted: false,
      scenes: [
        {
          cue: "Delegate it",
          steps: [
            cosawTool("task_launch", { phase: "1", slug: "a", brief: "A task." }),
            cosawTool("task_wait", { session: "phase-1-a" }),
            { say: "It is done.", tokens: 250_000 },
          ],
        },
        { cue: "## Brief\n\nA task.", steps: finish("The summary") },
        {
          cue: "Hand over",
          steps: [cosawTool("session_migrate", { notes: "Merge phase-1-a next." }), say("Type clear now.")],
        },
        { cue: "What next", steps: [say("Merging.")] },
      ],
    });
    writeFiles(box.home, {
      ".claude/settings.json": '{"statusLine": {"type": "command", "command": "echo my own line"}}',
    });
    expect(await box.cosaw("init")).toMatchObject({ trusted: true });
    expect(await box.git("status", "--porcelain")).toBe("?? .mcp.json");

    const claude = await openTerminal(box, [box.claude, "--allowedTools", "mcp__cosaw"]);
    await claude.shows("my own line");
    await claude.prompt("Delegate it");
    await claude.shows("It is done.");
    expect(box.timesTold("Report (complete) from phase-1-a:\n\nThe summary", "Delegate it")).toBe(1);
    await until("the reading", async () => (await box.cosaw("context-status", "main")).tokens === 250_000);
    await claude.prompt("Hand over");
    await claude.shows("past the soft threshold");
    await claude.shows("Type clear now.");
    await claude.prompt("/clear");
    await until("a fresh session", async () => (await box.cosaw("context-status", "main")).tokens === 0);
    await claude.prompt("What next");
    await claude.shows("Merging.");
    expect([box.timesTold("Merge phase-1-a next.", "What next"), box.timesTold("Delegate it", "What next")]).toEqual([
      1, 0,
    ]);
  });

  test("their idle Claude is woken for a question and a finished task, while their other window hears nothing and claude -p is never kept waiting", async () => {
    const wait = bash("until [ -e ~/go ]; do sleep 0.05; done");
    await using box = await createSandbox({
      scenes: [
        { cue: "Just look", steps: [cosawTool("task_list"), say("Looked.")] },
        { cue: "Look again", steps: [cosawTool("task_list"), say("Looked twice.")] },
        {
          cue: "Delegate it",
          steps: [cosawTool("task_launch", { phase: "1", slug: "a", brief: "A task." }), say("Launched.")],
        },
        {
          cue: "## Brief\n\nA task.",
          steps: [wait, cosawTool("report_blocked", { reason: "Which database?" }), say("Waiting.")],
        },
        {
          cue: "is blocked and asks",
          steps: [cosawTool("task_send", { session: "phase-1-a", text: "Use SQLite." }), say("Answered.")],
        },
        { cue: "Message from main:\n\nUse SQLite.", steps: finish("The summary") },
        { cue: "Report (complete)", steps: [say("Time to merge.")] },
      ],
    });
    const guard = { type: "command", command: "! grep -q FORBIDDEN || exit 2" };
    writeFiles(box.home, {
      ".claude/settings.json": JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks: [guard] }] } }),
    });
    await box.cosaw("init");
    const command = [box.claude, "--allowedTools", "mcp__cosaw"];
    const claude = await openTerminal(box, command);
    await claude.prompt("Delegate it");
    await claude.shows("Launched.");

    const printing = await openTerminal(box, [box.claude, "-p", "Just look", ...command.slice(1)]);
    await printing.shows("Looked.\nExited with 0");

    const bystander = await openTerminal(box, command);
    await bystander.prompt("Just look");
    await bystander.shows("Looked.");
    await claude.prompt("/clear");
    await until("a fresh conversation", async () => !(await claude.screen()).includes("Launched."));
    await claude.prompt("Stand by");
    await claude.shows("Nothing is scripted");

    writeFiles(box.home, { go: "" });
    await claude.shows("Time to merge.");
    expect([box.timesTold("Which database?", "Stand by"), box.timesTold("The summary", "Stand by")]).toEqual([1, 1]);

    // A report wakes nobody, so it waits for whichever window speaks first.
    new Bus(join(box.repo, ".git/cosaw/workflows", (await box.cosaw("workflow-list"))[0].id)).send({
      from: "phase-1-a",
      to: "main",
      kind: "status",
      text: "A late report",
    });
    await bystander.prompt("Look again");
    await bystander.shows("Looked twice.");
    expect(["Which database?", "A late report"].map((text) => box.timesTold(text, "Look again"))).toEqual([0, 0]);

    // It goes with a prompt that their own hook blocks, and so again with the next.
    await claude.prompt("FORBIDDEN");
    await claude.shows("blocked by hook");
    await claude.press("C-u");
    await claude.prompt("Look again");
    await claude.shows("Looked twice.");
    expect(box.timesTold("A late report", "Stand by")).toBe(1);
  });

  test.each([[[]], [["--local"]]])(
    "init %j proposes commands from the lockfile, and --undo puts everything back",
    async (flags) => {
      const theirs = '{\n  "mcpServers": {\n    "theirs": {\n      "command": "true"\n    }\n  }\n}\n';
      await using box = await createSandbox({
        trusted: false,
        files: {
          ".mcp.json": theirs,
          "pnpm-lock.yaml": "",
          "package.json": '{"scripts": {"test": "vitest"}}',
        },
      });
      await box.git("rm", "-q", ".cosaw/config.json");
      await box.git("commit", "-qm", "No config");
      const exclude = box.read(".git/info/exclude");

      await box.cosaw("init", ...flags);
      expect(await box.cosaw("init", ...flags)).toMatchObject({
        trusted: true,
        gate: [["pnpm", "test"]],
        setup: [["pnpm", "install", "--frozen-lockfile"]],
      });
      expect(await box.git("status", "--porcelain")).toBe(flags.length ? "" : " M .mcp.json\n?? .cosaw/");
      expect(JSON.parse(box.read(".claude/settings.local.json")).hooks.Stop).toHaveLength(1);

      expect(await box.cosaw("init", "--undo")).toMatchObject({ trusted: false, gate: [] });
      expect([await box.git("status", "--porcelain", "--ignored"), box.read(".git/info/exclude")]).toEqual([
        "",
        exclude,
      ]);
      expect(readFileSync(join(box.home, ".claude.json"), "utf8")).not.toContain("cosaw-mcp");
    },
  );

  test("on a terminal, run proposes a gate, asks once, and shows a table", async () => {
    await using box = await createSandbox({ claude: fakeAgent(), files: { Makefile: "test:\n" } });
    writeFiles(box.home, {
      ".config/cosaw/config.json": box.read(".cosaw/config.json"),
      "bin/make": "#!/bin/sh\ntouch ~/made\n",
    });
    box.env.PATH = `${box.home}/bin:${box.env.PATH}`;
    await box.git("rm", "-q", ".cosaw/config.json");
    await box.git("commit", "-qm", "No config");
    const command = [
      box.binary,
      "run",
      "--plan",
      box.planFile([{ phase: 1, slug: "work", brief: "RUN: echo more >> work" }]),
    ];

    const first = await openTerminal(box, command);
    await first.shows("Merge only what passes make test? [Y/n]");
    await first.press("Enter");
    await first.shows("in a sandbox");
    await first.press("n");
    await first.press("Enter");
    await first.shows("Exited with 0");
    expect(await first.screen()).toMatch(/Gate: +make test.*1 work +✓ merged/s);
    expect(existsSync(join(box.home, "made"))).toBe(true);
    await (await openTerminal(box, command)).shows("Exited with 0");
  });

  test("doctor names each problem with its remedy", async () => {
    await using box = await createSandbox({ trusted: false, config: { gate: ["true"] } });
    const statuses = ({ checks }) => Object.fromEntries(checks.map(({ name, status }) => [name, status]));
    const sick = await box.attempt(["doctor"], { env: { ANTHROPIC_API_KEY: undefined } });
    expect([sick.code, sick.stderr]).toEqual([
      1,
      expect.stringMatching(/^login: .*\/login.*\ntrust: .*cosaw-mcp init\n$/),
    ]);
    await box.cosaw("init");
    expect(statuses(await box.cosaw("doctor"))).toEqual({
      tmux: "ok",
      git: "ok",
      claude: "ok",
      login: "ok",
      root: "ok",
      trust: "ok",
      filesystem: "ok",
      gate: "ok",
    });
  });

  test("the demo reaches merged, calls its model scripted, and touches nothing in the user's home", async () => {
    await using box = await createSandbox();
    const before = readFileSync(join(box.home, ".claude.json"), "utf8");
    const { code, stdout, stderr } = await box.attempt(["demo"], { cwd: "/" });
    const { status, phases, repo } = JSON.parse(stdout);
    expect([code, status, phases.map(({ after }) => after)]).toEqual([0, "merged", [[], [], ["1"]]]);
    expect(stderr).toMatch(/The model is scripted.*Allow the third request/s);
    expect([
      readFileSync(join(box.home, ".claude.json"), "utf8"),
      existsSync(repo),
      existsSync(box.env.COSAW_HOME),
      box.requests,
    ]).toEqual([before, false, false, []]);
  });
});
