#!/usr/bin/env -S bun --no-env-file --config=/dev/null

const words = process.argv.slice(2);
const [command = "", first = ""] = words;

async function supervise([root = "", gitDir = "", home = "", key = ""]: string[]): Promise<void> {
  const [{ supervise }, { repoAt }, { createEngine }] = await Promise.all([
    import("../engine/supervisor/supervisor.ts"),
    import("../engine/store/repo.ts"),
    import("../cosaw/engine.ts"),
  ]);
  const engine = createEngine({ ...process.env, COSAW_HOME: home });
  await supervise(engine, repoAt({ root, git_dir: gitDir }, engine.env), key);
}

async function warden([orders = "", ...sandbox]: string[]): Promise<number> {
  const { runWarden } = await import("../engine/session/sandbox/warden.ts");
  return runWarden(JSON.parse(orders), sandbox, async (folder, env) =>
    (await import("../engine/supervisor/presence.ts")).callSupervisorTo(folder, env),
  );
}

async function runCommand(): Promise<number> {
  const [{ runCli }, { CLI_COMMANDS, PROGRAM }, { createEngine }, { progressTable }] = await Promise.all([
    import("../operation/cli.ts"),
    import("../cosaw/cli/commands.ts"),
    import("../cosaw/engine.ts"),
    import("../cosaw/cli/progress.ts"),
  ]);
  return runCli(
    { ...PROGRAM, operations: CLI_COMMANDS, context: { ...createEngine(), showProgress: progressTable() } },
    words,
  );
}

// Every task agent has a server of its own, which only ever waits. Waking the JIT compiler would cost each 8 MB.
if (["agent", "warden", "confined"].includes(command)) Bun.unsafe.setJITPolicy(1000);
// The rest mostly wait for git, and compiling their lukewarm code costs more than it saves.
else if (command !== "indexer") Bun.unsafe.setJITPolicy(30);

// What other programs start comes first, and loads only what it needs.
if (command === "exec") (await import("../engine/session/exec.ts")).becomeAgent(first);
else if (command === "supervise") await supervise(words.slice(1));
else if (command === "indexer") await (await import("../knowledge/background/indexer.ts")).serveIndexer(process.env);
else if (command === "warden") process.exitCode = await warden(words.slice(1));
else if (command === "confined") {
  process.exitCode = await (await import("../engine/session/sandbox/inside.ts")).runConfined(words.slice(1));
} else if ((command === "mcp" || command === "agent" || command === "mcp-for-sandbox") && words.length === 1) {
  await (await import("../cosaw/serve.ts")).serve(command);
} else {
  const { runCallback } = await import("../engine/agent-side.ts");
  process.exitCode = (await runCallback(command, words.slice(1))) ?? (await runCommand());
}
process.exit();

export {};
