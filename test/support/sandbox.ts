import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isolatedEnvironment } from "../../src/cosaw/demo/isolation.ts";
import { pinnedClaude } from "../../src/cosaw/demo/pinned-claude.ts";
import { cosawTool, finish, play, type Scene, say } from "../../src/cosaw/demo/scenes.ts";
import { type Script, startScriptedModel } from "../../src/cosaw/demo/scripted-model.ts";
import { trust } from "../../src/engine/drivers/claude-code/user-config.ts";
import { endMarked, hostProcessTable } from "../../src/host/processes/index.ts";
import { run, start } from "../../src/host/program.ts";
import { Tmux } from "../../src/host/tmux.ts";
import { compiledBinary } from "./binary.ts";
import { startOtherApis } from "./other-agents/apis.ts";
import { setUpOtherAgents } from "./other-agents/programs.ts";
import { leftovers, scratchFolder, writeFiles } from "./scratch.ts";
import { handOver, lend, UNPRIVILEGED } from "./unprivileged.ts";
import { until } from "./until.ts";

export { bash, cosawTool, finish, say } from "../../src/cosaw/demo/scenes.ts";
export { writeFiles };

/** Root may not skip permissions, so tests allow tools by name, which works for any user. */
export const ALLOW_LIST = { permission_mode: "dontAsk", allowed_tools: ["Bash", "Write", "Edit"] };

/** For a test that is not about what the agent changes. */
export const FINISH_UNCHANGED = finish("Finish", { no_changes: "None is needed." });

export const APPROVES = {
  cue: "# Review this work",
  steps: [cosawTool("report_review", { verdict: "approve", summary: "It does what was asked." }), say("Approved.")],
};

/** A reviewer's prompt quotes the briefs, so its scene goes before those that they cue. */
const withReviewer = (scenes: Scene[]) =>
  scenes.some(({ cue }) => cue === APPROVES.cue) ? scenes : [APPROVES, ...scenes];

export interface SandboxOptions {
  /** What the scripted model does. A reviewer approves, unless they say otherwise. */
  scenes?: Scene[];
  script?: Script;
  /** Committed as .cosaw/config.json, over an agent section that works for root. */
  config?: object;
  files?: Record<string, string>;
  branch?: string;
  repoName?: string;
  trusted?: boolean;
  /** A stand-in for Claude Code, such as `fakeAgent()`. */
  claude?: string;
  env?: Record<string, string | undefined>;
  /** Turns COSAW's own sandbox on, and runs as an unprivileged user. */
  confined?: boolean;
  /** Sets up the pinned Codex, Gemini CLI and OpenCode too, on the same script. */
  otherAgents?: boolean;
}

export type Sandbox = Awaited<ReturnType<typeof createSandbox>>;

/**
 * A throwaway home, repo and tmux socket, with the compiled cosaw-mcp, the pinned Claude Code and a scripted model on
 * loopback. Nothing of the environment that runs the tests gets in. Use with `await using`.
 */
export async function createSandbox(options: SandboxOptions = {}) {
  const { scenes = [], script = play(withReviewer(scenes)), branch = "main", trusted = true } = options;
  const binary = await compiledBinary("cosaw-mcp");
  const { confined = false } = options;
  const pinned = pinnedClaude();
  const claude = options.claude ?? (confined && pinned ? lend(realpathSync(pinned)) : pinned);
  if (!claude) throw new Error("The pinned Claude Code is not installed. Run: bun install");
  const home = scratchFolder("home");
  const repo = join(home, options.repoName ?? "repo");
  const requests = [];
  const answer = (request) => {
    requests.push(request);
    return script(request);
  };
  const model = startScriptedModel(answer);
  const others = options.otherAgents ? startOtherApis(answer) : undefined;
  const bare = isolatedEnvironment({ home, modelUrl: model.url, claude });
  const isolated = {
    ...bare,
    ...(others && setUpOtherAgents(home, others.url, bare.PATH)),
    COSAW_MCP_BIN: binary,
    ...options.env,
  };
  const env = Object.fromEntries(Object.entries(isolated).filter(([, value]) => value !== undefined));
  const tmux = new Tmux(env.COSAW_TMUX_SOCKET, env);

  /** What the test has written since the last command becomes the user's. */
  async function asUser(command: string[], more: object) {
    if (confined) await handOver(home);
    return run([...(confined ? UNPRIVILEGED : []), ...command], more);
  }

  /** Runs git as a person with an identity of their own; the home itself has none. */
  async function gitIn(cwd: string, ...args: string[]) {
    const result = await asUser(["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", ...args], {
      cwd,
      env,
    });
    if (result.code !== 0) throw new Error(`git ${args.join(" ")}: ${result.stderr}`);
    return result.stdout.trimEnd();
  }
  const git = (...args: string[]) => gitIn(repo, ...args);

  async function commit(files: Record<string, string>, message = "Change files") {
    writeFiles(repo, files);
    await git("add", "--", ...Object.keys(files));
    await git("commit", "-q", "-m", message);
  }

  const configFile = (config = {}) => ({
    ".cosaw/config.json": `${JSON.stringify({ ...(confined ? { sandbox: true } : { agent: ALLOW_LIST }), ...config })}\n`,
  });
  mkdirSync(repo);
  // For the test's own git, which may be root's.
  if (confined) writeFiles(home, { ".gitconfig": "[safe]\ndirectory = *\n" });
  await git("init", "-q", "-b", branch);
  await commit({ "README.md": "# Sample\n", ...configFile(options.config), ...options.files }, "Start the project");
  if (trusted) await trust(repo, env);

  const attempt = (args: string[], more: { cwd?: string; env?: object; input?: string } = {}) =>
    asUser([binary, ...args], { cwd: repo, ...more, env: { ...env, ...more.env } });

  /** Runs a command that must succeed, and returns its JSON. */
  async function cosaw(...args: string[]) {
    const result = await attempt(args);
    if (result.code !== 0) throw new Error(`cosaw-mcp ${args[0]} failed: ${result.stderr}`);
    return JSON.parse(result.stdout);
  }

  function planFile(phases: object[], purpose = "A test plan") {
    const path = join(scratchFolder("plan"), "plan.json");
    writeFileSync(path, JSON.stringify({ purpose, phases }));
    return path;
  }

  /** Everything that runs with this sandbox's home: agents, their children, the supervisor and tmux. */
  const processes = () => hostProcessTable().findByVariable("HOME", home);

  async function dispose() {
    leftovers.delete(dispose);
    // Twice, since a hook that was already running may start the supervisor again.
    for (let round = 0; round < 2; round++) {
      await tmux.killServer();
      await endMarked("HOME", home);
    }
    await Promise.all([model.stop(), others?.stop()]);
  }
  leftovers.add(dispose);

  return {
    home,
    repo,
    env,
    binary,
    claude,
    tmux,
    /** Every request of a conversation that the model has had, in order. */
    requests,
    git,
    gitIn,
    asUser,
    commit,
    attempt,
    cosaw,
    planFile,
    processes,
    /** Kills all of them at once, as a reboot would. */
    powerCut: () =>
      until("every process to be gone", async () => {
        const pids = await processes();
        for (const signal of ["STOP", "KILL"]) await run(["kill", `-${signal}`, ...pids.map(String)]);
        return pids.length === 0;
      }),
    configure: (config: object) => commit(configFile(config), "Configure"),
    read: (path: string) => readFileSync(join(repo, path), "utf8"),
    has: (path: string) => existsSync(join(repo, path)),
    /** Runs a plan to its end, whatever that is, and returns the workflow. */
    runPlan: async (phases: object[], ...flags: string[]) => {
      const result = await attempt(["run", "--plan", planFile(phases), ...flags]);
      if (!result.stdout) throw new Error(`run failed: ${result.stderr}`);
      return JSON.parse(result.stdout);
    },
    startPlan: (phases: object[], ...flags: string[]) => cosaw("run", "--plan", planFile(phases), "--detach", ...flags),
    spawn: (...args: string[]) =>
      start([binary, ...args], { cwd: repo, env, stdin: "ignore", stdout: "pipe", stderr: "pipe" }),
    events: async (id: string, type?: string) =>
      (await cosaw("workflow-events", id, "--limit", "10000")).filter((event) => !type || event.type === type),
    /** Waits until a session has this status, and returns it. */
    taskBecomes: (session: string, status: string, reason = /(?:)/) =>
      until(`${session} to be ${status}`, async () => {
        const { stdout } = await attempt(["task-status", session]);
        const task = stdout && JSON.parse(stdout);
        return task?.status === status && reason.test(task.reason ?? "") && task;
      }),
    /** How many times the latest request that mentions `within` holds this text. */
    timesTold: (text: string, within = text) => {
      const conversations = requests.map(({ turns }) =>
        turns
          .filter(({ role }) => role === "user")
          .map((turn) => turn.text)
          .join("\n"),
      );
      return (conversations.findLast((each) => each.includes(within)) ?? "").split(text).length - 1;
    },
    [Symbol.asyncDispose]: dispose,
  };
}
