import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { bash, cosawTool, createSandbox, finish, say } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

/** A person's terminal: a shell in a tmux server of its own, with cosaw-mcp on its PATH. */
async function openTerminal(box, env = {}) {
  const PATH = `${join(box.binary, "..")}:${box.env.PATH}`;
  const tmux = async (...args: string[]) =>
    (await run(["tmux", "-u", "-L", "person", "-f", "/dev/null", ...args], { env: { ...box.env, PATH, ...env } }))
      .stdout;
  await tmux("new-session", "-d", "-x", "130", "-y", "44", "-c", box.home, "bash", "--norc");
  const keys = (...names: string[]) => tmux("send-keys", ...names);
  const screen = () => tmux("capture-pane", "-p");
  return {
    keys,
    types: (line: string) => keys("-l", `${line}\r`),
    shows: (pattern: RegExp) =>
      until(String(pattern), async () => pattern.test(await screen())).catch(async (error) => {
        throw new Error(`${error.message}:\n${await screen()}`);
      }),
  };
}

describe.concurrent("the morning after", () => {
  test("in the live view a person sees an agent, visits it and answers it; then they read what it did", async () => {
    await using box = await createSandbox({
      scenes: [
        { cue: "Ask first.", steps: [cosawTool("report_blocked", { reason: "Which port?" }), say("I shall wait.")] },
        { cue: "Use 8080", steps: [bash("echo 8080 | tee port"), ...finish("Set the port")] },
      ],
    });
    const { id } = await box.startPlan([{ phase: "1", slug: "port", brief: "Ask first." }]);
    const { keys, types, shows } = await openTerminal(box, { PAGER: "tee ~/paged" });
    await types("cosaw-mcp status --watch");
    await shows(/1 needs you.*❯ ! needs input +phase-1-port.*Which port\?.*I shall wait.*enter answer/s);
    const followed = box.attempt(["logs", "phase-1", "--follow"]);

    await keys("a");
    await shows(/^(?!.*enter answer).*I shall wait/s);
    await keys("C-b", "d");
    await shows(/enter answer/);
    await keys("Enter");
    await shows(/To phase-1-port:/);
    await keys("-l", "\x1b[200~Use 8080\rplease\x1b[201~");
    await keys("Enter");
    await shows(/Nothing needs you.*✓ merged/s);
    await keys("q");
    await box.cosaw("workflow-wait", id);
    expect(box.read("port")).toBe("8080\n");

    const story =
      /prompt\n.*Ask first.*I shall wait.*message \(received\)\n.*Use 8080\n {2}please.*command\n {2}echo 8080.*result\n {2}8080/s;
    expect((await followed).stdout).toMatch(story);
    await types("clear; cosaw-mcp logs ph; cosaw-mcp diff a-test");
    await shows(/\+8080/);
    expect(readFileSync(join(box.home, "paged"), "utf8")).toContain("port | 1");
    await types('clear; eval "$(cosaw-mcp completion bash)"');
    await keys("cosaw-mcp rep", "Tab", "Tab", "Enter");
    await shows(/## Review/);

    expect(await box.git("grep", "-l", "I shall wait", "main").catch(() => "")).toBe("");
    await box.cosaw("gc");
    expect((await box.attempt(["logs", "phase-1-port"])).stdout).toContain("gc has removed it");
    expect((await box.attempt(["report", id])).stdout).toContain("> Set the port");
  });
});
