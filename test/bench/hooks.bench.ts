/** The calls that Claude Code makes many times a minute, against starting a compiled Bun program that does nothing. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sessionFolder } from "../../src/engine/store/sessions.ts";
import { readSignals } from "../../src/engine/store/signals.ts";
import { run } from "../../src/host/program.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare, interleave, milliseconds } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const ROUNDS = 200;

async function emptyProgram() {
  const cwd = scratchFolder("empty");
  writeFileSync(join(cwd, "empty.ts"), "");
  await run([process.execPath, "build", "--compile", "empty.ts"], { cwd });
  return join(cwd, "empty");
}

await benchmark(async () => {
  const empty = await emptyProgram();
  // A live session, with its supervisor running and woken as it would be.
  await using box = await createSandbox({ claude: fakeAgent() });
  const { session } = await box.cosaw("task-launch", box.repo, "1", "hooks", "STAY");
  await box.taskBecomes(session, "idle");
  const folder = sessionFolder(box.env.COSAW_HOME, session);
  const [hook] = JSON.parse(readFileSync(join(folder, "settings.json"), "utf8")).hooks.PostToolUse[0].hooks;

  const timed = (command, payload) =>
    milliseconds(async () => {
      const { code, stderr } = await run(command, { env: box.env, input: JSON.stringify(payload) });
      if (code !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
    });
  const { conversation: session_id, transcript: transcript_path } = readSignals(folder);
  const toolUse = {
    session_id,
    hook_event_name: "PostToolUse",
    tool_name: "Bash",
    tool_response: "output\n".repeat(500),
  };
  const reading = (tokens) => ({
    session_id,
    transcript_path,
    context_window: { total_input_tokens: tokens, context_window_size: 1e6 },
  });

  const times = await interleave(ROUNDS, {
    hook: () => timed([hook.command, ...hook.args], toolUse),
    empty: () => timed([empty], toolUse),
    statusline: (round) => timed([box.binary, "statusline", folder], reading(round)),
  });
  await until("the calls to reach the session", () => {
    const { turn, context } = readSignals(folder);
    return turn === "working" && context.tokens === ROUNDS;
  });
  compare("hook, against an empty program", times.hook, times.empty, 3);
  compare("statusline, against an empty program", times.statusline, times.empty, 3);
});
