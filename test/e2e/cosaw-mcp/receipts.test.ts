import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readSignals } from "../../../src/engine/store/signals.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, createSandbox, say, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const DONE = say("===PHASE_COMPLETE===");
const SESSION = "phase-1-a";

const launch = (box, brief = "the brief") => box.cosaw("task-launch", ".", "1", "a", brief);
const steps = async (box, task) => (await box.events(task.workflow_id, "delivery")).map(({ status }) => status);
const paneOf = async (box) => (await box.tmux.listPanes()).find(({ session }) => session === SESSION);
const signalsOf = (box) => readSignals(join(box.env.COSAW_HOME, "sessions", SESSION));
const waitFor = (name) => bash(`touch ~/at-${name}; until [ -e ~/${name} ]; do sleep 0.05; done`);
const reaches = (box, name) => until(`the agent to wait for ${name}`, () => existsSync(join(box.home, `at-${name}`)));

describe.concurrent("a receipt means that the model has the message, once", () => {
  test("what the repo's own hook blocks or stops is named at once, arrives on retry, and shuts out nothing else", async () => {
    await using box = await createSandbox({
      script: () => DONE,
      files: {
        "guard.sh": "#!/bin/sh\n[ ! -e ~/verdict ] || . ~/verdict\n",
        ".claude/settings.json": JSON.stringify({
          hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "./guard.sh" }] }] },
        }),
      },
    });
    async function retry() {
      rmSync(join(box.home, "verdict"));
      await box.cosaw("task-retry", SESSION);
      await box.taskBecomes(SESSION, "complete");
    }

    writeFiles(box.home, { verdict: "echo Name a ticket first >&2; exit 2" });
    const task = await launch(box);
    expect(task).toMatchObject({
      status: "needs_input",
      reason: expect.stringMatching(/guard.sh.*Name a ticket first/),
    });
    expect([task.delivered_at, await steps(box, task), box.requests]).toEqual([undefined, ["pasted", "blocked"], []]);
    await retry();

    for (const [text, verdict] of [
      ["BLOCKED", '{"decision": "block", "reason": "Not today"}'],
      ["STOPPED", '{"continue": false, "stopReason": "Not today"}'],
    ]) {
      writeFiles(box.home, { verdict: `echo '${verdict}'` });
      const sent = await box.attempt(["task-send", SESSION, text, "--wait"]);
      expect([sent.code, sent.stderr, box.timesTold(text)]).toEqual([1, expect.stringMatching(/queued.*Not today/), 0]);
      await retry();
    }
    expect(["## Brief", "BLOCKED", "STOPPED"].map((text) => box.timesTold(text, "STOPPED"))).toEqual([1, 1, 1]);

    writeFiles(box.home, { verdict: "! grep -q hunter2 || exit 2" });
    expect((await box.attempt(["task-send", SESSION, "Use hunter2", "--wait"])).code).toBe(1);
    expect((await box.attempt(["task-send", SESSION, "I said hunter2", "--wait"])).code).toBe(1);
    expect((await box.cosaw("task-send", SESSION, "OTHER WORDS", "--wait")).message.status).toBe("received");
    await box.taskBecomes(SESSION, "complete");
    expect(["hunter2", "OTHER WORDS"].map((text) => box.timesTold(text, "OTHER WORDS"))).toEqual([0, 1]);
    const { reason } = await box.cosaw("task-close", SESSION, "--force");
    expect(reason).toMatch(/It never read the message from user of \S+, nor 1 more/);
  });

  test("an agent that is killed while the model answers holds the message once, however it came", async () => {
    const never = () => new Promise(() => {});
    await using box = await createSandbox({
      scenes: [
        { cue: "restarted because", steps: [DONE] },
        { cue: /BY (PASTE|HOOK|TOOL)/, steps: [never] },
        { cue: "Wait in a tool", steps: [waitFor("go")] },
        {
          cue: "Think, then read",
          steps: [() => until("the message", () => isSent).then(() => cosawTool("inbox_read"))],
        },
        { cue: "the brief", steps: [DONE] },
      ],
    });
    let isSent = false;
    async function killAfter(text) {
      await until(`${text} to be in the transcript`, () =>
        readFileSync(signalsOf(box).transcript, "utf8").includes(text),
      );
      process.kill((await paneOf(box)).pid, "SIGKILL");
      await box.taskBecomes(SESSION, "complete");
    }
    await launch(box);
    await box.taskBecomes(SESSION, "complete");

    expect((await box.cosaw("task-send", SESSION, "BY PASTE", "--wait")).message.status).toBe("received");
    await killAfter("BY PASTE");

    await box.cosaw("task-send", SESSION, "Wait in a tool");
    await reaches(box, "go");
    expect((await box.cosaw("task-send", SESSION, "BY HOOK", "--wait", "--timeout", "0")).message.status).toBe(
      "queued",
    );
    writeFiles(box.home, { go: "" });
    await killAfter("BY HOOK");

    await box.cosaw("task-send", SESSION, "Think, then read", "--wait");
    await box.cosaw("task-send", SESSION, "BY TOOL");
    isSent = true;
    await killAfter("BY TOOL");

    expect(["BY PASTE", "BY HOOK", "BY TOOL"].map((text) => box.timesTold(text, "BY TOOL"))).toEqual([1, 1, 1]);
  });

  test("a fresh conversation opens with what its predecessors were sent, read or not, once and in order", async () => {
    await using box = await createSandbox({
      scenes: [
        { cue: "## Brief", steps: [DONE] },
        { cue: "EARLIEST", steps: [waitFor("never")] },
      ],
    });
    const opening = () => box.requests.at(-1).turns[0].text;
    const task = await launch(box);
    await box.taskBecomes(SESSION, "complete");
    await box.cosaw("task-send", SESSION, "EARLIEST");
    await reaches(box, "never");
    await box.cosaw("task-send", SESSION, "SECOND");

    const closed = await box.cosaw("task-close", SESSION, "--force");
    const { at } = (await box.cosaw("bus-read", task.workflow_id, SESSION)).at(-1);
    expect(closed.reason).toContain(`It never read the message from user of ${at} (see bus-read`);
    expect((await steps(box, task)).at(-1)).toBe("unread");

    await box.cosaw("task-retry", SESSION);
    await box.taskBecomes(SESSION, "complete");
    expect(opening().match(/EARLIEST|SECOND/g)).toEqual(["EARLIEST", "SECOND"]);
    expect(box.timesTold("SECOND")).toBe(1);

    const { id } = await paneOf(box);
    const { conversation } = signalsOf(box);
    await box.tmux.pasteText(id, "/clear");
    await box.tmux.sendKeys(id, "Enter");
    await until("another conversation", () => signalsOf(box).conversation !== conversation);
    await box.cosaw("task-send", SESSION, "THIRD", "--wait");
    await until("the request", () => box.timesTold("THIRD"));
    expect(["## Brief", "EARLIEST", "SECOND", "THIRD"].map((text) => box.timesTold(text, "THIRD"))).toEqual([
      1, 1, 1, 1,
    ]);
  });

  test("so does one on another host, where the session has another name", async () => {
    await using origin = await createSandbox({ claude: fakeAgent() });
    await using other = await createSandbox({ claude: fakeAgent() });
    const { id } = await origin.startPlan([{ phase: 1, slug: "a", brief: "STAY\nBLOCK" }]);
    await origin.taskBecomes(SESSION, "needs_input");
    await origin.cosaw("task-send", SESSION, "A CORRECTION", "--wait");
    await origin.cosaw("workflow-checkpoint", id);

    rmSync(other.repo, { recursive: true });
    await other.gitIn(other.home, "clone", "-q", origin.repo, other.repo);
    await other.tmux.newSession({ name: SESSION, cwd: other.home, owner: "", command: ["cat", "-"] });
    const { session } = (await other.cosaw("workflow-resume", id)).phases[0];
    await other.taskBecomes(session, "needs_input");
    const { transcript } = readSignals(join(other.env.COSAW_HOME, "sessions", session));
    expect([session === SESSION, readFileSync(transcript, "utf8").match(/A CORRECTION/g)]).toEqual([
      false,
      ["A CORRECTION"],
    ]);
  });

  test("neither rebound keys, nor a view left open, nor a lack of transcripts holds a message up", async () => {
    await using box = await createSandbox({ script: () => DONE, env: { CLAUDE_CODE_SKIP_PROMPT_HISTORY: "1" } });
    const bindings = [{ context: "Chat", bindings: { enter: "chat:newline", "ctrl+enter": "chat:submit" } }];
    writeFiles(box.home, { ".claude/keybindings.json": JSON.stringify({ bindings }) });
    const task = await launch(box);
    expect(await steps(box, task)).toEqual(["pasted", "received"]);

    const { id } = await paneOf(box);
    for (const [key, words] of [
      ["C-o", "Showing detailed transcript"],
      ["C-r", "search prompts"],
    ]) {
      await box.taskBecomes(SESSION, "complete");
      await box.tmux.sendKeys(id, key);
      await until("the view", async () => (await box.tmux.capture(id)).includes(words));
      await box.cosaw("task-send", SESSION, `Behind ${key}`, "--wait");
      await until("the request", () => box.timesTold(`Behind ${key}`) === 1);
    }
    expect(existsSync(signalsOf(box).transcript)).toBe(false);
  });

  test("keys that cannot submit are named at once, and a message that nobody would read is refused", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    const bindings = [{ context: "Chat", bindings: { enter: "chat:newline", "ctrl+x enter": null } }];
    writeFiles(box.home, { ".claude/keybindings.json": JSON.stringify({ bindings }) });
    const task = await launch(box, "RUN: touch work");
    expect(task).toMatchObject({ status: "needs_input", reason: expect.stringContaining("keybindings.json") });
    rmSync(join(box.home, ".claude/keybindings.json"));
    await box.cosaw("task-retry", SESSION);
    await box.taskBecomes(SESSION, "complete");
    const { id } = await paneOf(box);
    await box.tmux.pasteText(id, "/quit");
    await until("the leftover command", async () => (await box.tmux.capture(id)).includes("/quit"));
    await box.cosaw("task-merge", SESSION);
    expect(readFileSync(signalsOf(box).transcript, "utf8")).not.toContain("/quit");
    await box.cosaw("workflow-wait", task.workflow_id);

    for (const recipient of [SESSION, "main"]) {
      const { code, stderr } = await box.attempt(["bus-send", task.workflow_id, recipient, "Too late"]);
      expect([code, stderr]).toEqual([1, expect.stringContaining("Nothing was sent.")]);
    }
    expect(await box.cosaw("bus-read", task.workflow_id)).toEqual([]);
  });
});
