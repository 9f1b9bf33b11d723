import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Workflow } from "../../engine/contract/shapes.ts";
import { cosawProgram, DRIVER } from "../../engine/index.ts";
import { writeAtomically } from "../../host/files.ts";
import { identityFallback } from "../../host/git/commits.ts";
import { Git } from "../../host/git/git.ts";
import { endMarked } from "../../host/processes/index.ts";
import { start } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { Tmux } from "../../host/tmux.ts";
import { isolatedEnvironment } from "./isolation.ts";
import { pinnedClaude } from "./pinned-claude.ts";
import { GOAL, SAMPLE_FILES, SCENES } from "./sample.ts";
import { play } from "./scenes.ts";
import { type Script, startScriptedModel } from "./scripted-model.ts";

export interface DemoOptions {
  /** How long the scripted model takes over each step. */
  paceMs?: number;
  /** How to start cosaw-mcp, if this process is not it. */
  program?: string[];
}

/** Disposing of it ends every process that it started, and deletes its folder. */
export interface Demo extends AsyncDisposable {
  env: Record<string, string>;
  repo: string;
  run(): Promise<Workflow>;
}

const INTRODUCTION = `COSAW demo: "${GOAL}"

The model is scripted: it replays fixed steps on loopback, so this needs no account and costs nothing (the
dollar figures are only estimates of what it would). All else is real: Claude Code, tmux, git and the gate.
Watch phase 1 claim too much and be sent back by its check, phase 3 wait for it, and a reviewer approve the
result. Your own Claude and tmux are untouched.
`;

function paced(paceMs: number): Script {
  const script = play(SCENES);
  return async (request) => {
    await Bun.sleep(paceMs);
    return { ...(await script(request)), tokens: 14_000 + request.turns.length * 2500 };
  };
}

async function makeRepo(repo: string, env: Record<string, string>): Promise<Git> {
  for (const [name, text] of Object.entries(SAMPLE_FILES)) writeAtomically(join(repo, name), text);
  const git = new Git(repo, env);
  await git.run(["init", "--quiet", "--initial-branch=main"]);
  await git.run(["add", "--all"]);
  await git.run(["commit", "--quiet", "--message=Add the greeter"], { env: await identityFallback(git) });
  return git;
}

export async function openDemo({ paceMs = 0, program = cosawProgram(process.env) }: DemoOptions = {}): Promise<Demo> {
  const claude = (process.env.COSAW_CLAUDE_BIN ? undefined : pinnedClaude()) ?? DRIVER.installation.locate(process.env);
  if (!Bun.which("tmux")) {
    throw new Refusal("unavailable", "tmux was not found. Install it (apt install tmux, or brew install tmux).");
  }
  // Under /tmp, since the path of tmux's socket must be short.
  const home = realpathSync(mkdtempSync("/tmp/cosaw-demo-"));
  const repo = join(home, "greeter");
  const model = startScriptedModel(paced(paceMs));
  const env = isolatedEnvironment({ home, modelUrl: model.url, claude });
  const git = await makeRepo(repo, env);

  async function run(): Promise<Workflow> {
    process.stderr.write(`${INTRODUCTION}\n`);
    const child = start([...program, "run", "--trust", GOAL], {
      cwd: repo,
      env,
      stdin: "ignore",
      stdout: "pipe",
      stderr: "inherit",
    });
    const printed = await child.stdout.text();
    if ((await child.exited) !== 0) {
      throw new Refusal("unavailable", "The demo did not reach merged. Check this host with: cosaw-mcp doctor");
    }
    const history = await git.run(["log", "--graph", "--format=%s", "main"]);
    process.stderr.write(
      `\nmain moved once, to a tree that passed the gate, the checks and the review:\n\n${history}\n\n`,
    );
    return JSON.parse(printed) as Workflow;
  }

  async function dispose(): Promise<void> {
    await new Tmux(env.COSAW_TMUX_SOCKET ?? "", env).killServer();
    await endMarked("HOME", home);
    await model.stop();
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }

  return { env, repo, run, [Symbol.asyncDispose]: dispose };
}

export async function runDemo(): Promise<Workflow> {
  await using demo = await openDemo({ paceMs: process.stderr.isTTY ? 500 : 0 });
  // Ctrl-C also reaches the run, which then returns; this process must live to clear up.
  process.on("SIGINT", () => {});
  return await demo.run();
}
