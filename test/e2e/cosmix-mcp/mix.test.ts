import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../../src/host/files.ts";
import { hostProcessTable } from "../../../src/host/processes/index.ts";
import { run, start } from "../../../src/host/program.ts";
import { bridgeEnvironment, startBridge } from "../../cosmix/support/bridge.ts";
import { json, TestBroker } from "../../cosmix/support/broker.ts";
import { compiledBinary } from "../../support/binary.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { until } from "../../support/until.ts";

const EMBEDDED = { COSMIX_MIX_BIN: "embedded" };

/** A script that never ends, and writes down its own id, a background job's and those of two detached commands. */
function endlessScript() {
  const file = join(scratchFolder(), "pids");
  const script = `
    sh 'sleep 600 & echo $PPID $! > ${file}.part'
    run_argv(["sh", "-c", 'sleep 600 >&- 2>&- & echo $! >> ${file}.part'])
    run_argv(["env", "-i", "/bin/sh", "-c", 'echo $$ >> ${file}.part; mv ${file}.part ${file}; exec sleep 600'], {timeout: 600})
    loop end`;
  const started = () => until("the script to start", () => readText(file)?.trim().split(/\s+/).map(Number));
  return { script, started };
}

async function allEnd(pids: number[]) {
  const running = async () =>
    (await hostProcessTable().list()).filter(({ pid, zombie }) => pids.includes(pid) && !zombie);
  await until("the script's processes to end", async () => (await running()).length === 0);
}

describe("mix_execute", () => {
  let bridge: Awaited<ReturnType<typeof startBridge>>;
  beforeAll(async () => {
    bridge = await startBridge({ env: { ...EMBEDDED, COSMIX_MIX_MEMORY_MB: "200" } });
  });
  afterAll(() => bridge[Symbol.asyncDispose]());
  const execute = async (script: string, more = {}) => JSON.parse(await bridge.ok("mix_execute", { script, ...more }));
  const failure = (script: string, more = {}) => bridge.refused("mix_execute", { script, ...more });

  test("returns both streams in order, and no command can touch the MCP stream", async () => {
    const { data } = await bridge.call("mix_execute", {
      script: 'print 1; sh "cat; echo 2; echo e >&2"; print 3',
    });
    expect(data).toEqual({
      result: "1\n2\n3\n\n--- stderr ---\ne\n",
      stdout: "1\n2\n3\n",
      stderr: "e\n",
      exit_code: 0,
      engine: "embedded",
    });
    expect((await execute("-- nothing")).result).toBe("(no output)");
  });

  test("runs in the folder asked for, and each call starts afresh", async () => {
    const cwd = scratchFolder();
    expect((await execute("export K = 1; print cwd()", { cwd })).stdout).toBe(`${cwd}\n`);
    expect((await execute("print cwd(), env('K', none)", { cwd: "~" })).stdout).toBe(`${bridge.env.HOME} none\n`);
    expect(await failure("print 1", { cwd: join(cwd, "gone") })).toContain("is not a folder. Nothing was run.");
  });

  test("a failure gives the exit code, the engine, the output so far and the cause", async () => {
    const text = await failure("print before\nprint 1 / 0");
    expect(text).toStartWith("ERROR: The script failed with exit code 1. Engine: embedded.\nbefore\n");
    expect(text).toContain("Runtime error at line 2: division by zero");
    expect(await failure("exit(3)")).toContain("exit code 3");
    expect(await failure(" ".repeat(256 * 1024 + 1))).toContain("256 KiB");
  });

  test("the error comes before a noisy stderr", async () => {
    const text = await failure('for $i = 1 to 9000 eprint "warning", $i end\nread_file("nope")');
    expect(text.split("\n")[1]).toStartWith("RUNTIME_ERROR at line 2:1: read_file: 'nope': ENOENT");
  });

  test("the Bus statements go through the server's own connection", async () => {
    bridge.broker.peers.set("demo", ({ command, body }) => {
      if (command === "demo.echo") return json(JSON.parse(body));
      if (command === "demo.fail") return { rc: 20, error: "broken" };
      if (command === "demo.drop") bridge.broker.dropConnections();
    });
    const { stdout } = await execute(`
      emit demo demo.note level=3
      print len((send demo demo.echo text=repeat("é", 200000)).text), $rc
      send demo demo.fail; print $rc, $result
      send demo demo.silent timeout=0.05; print $rc
      send demo demo.drop; print $rc
      try emit demo demo.note text="a\\nfrom: root" catch $m print $m end`);
    expect(stdout).toMatch(/^200000 0\n20 broken\n-2\n-1\n.*single line.*Nothing was sent.\n$/);
    expect(bridge.broker.wire[0].headers).toMatchObject({ command: "demo.note", level: "3" });
    expect(bridge.broker.wire).toHaveLength(5);
    expect(bridge.broker.connections).toBe(1);
  });

  test("an endless loop, a flood and a memory hog are each stopped, and the server goes on", async () => {
    expect(await failure("loop end", { timeout: 0.2 })).toContain("timed out after 0.2s");
    const flood = await failure('loop print repeat("é", 1000) end');
    expect(flood).toContain("1 MiB");
    expect(flood.length).toBeLessThan(25_000);
    const whole = JSON.parse(readFileSync(flood.match(/All of it is in (.*)$/)[1], "utf8"));
    expect(Buffer.byteLength(whole.stdout)).toBeWithin(1024 * 1023, 1024 * 1025);
    expect((await failure('print repeat("x", 700000); die "THE CAUSE"')).slice(0, 200)).toContain("THE CAUSE");
    const hog = "$l = []; for $i = 1 to 50 push($l, range(1, 1000000)) end; sleep(60)";
    expect(await failure(hog)).toContain("200 MiB of memory");
    expect((await execute("print alive")).stdout).toBe("alive\n");
  });

  test("cancelling ends the script and its children, and other calls run meanwhile", async () => {
    const { script, started } = endlessScript();
    const cancel = new AbortController();
    const call = bridge.call("mix_execute", { script }, { signal: cancel.signal }).catch(() => "cancelled");
    const pids = await started();
    expect(pids).toHaveLength(4);
    expect((await execute("print meanwhile")).stdout).toBe("meanwhile\n");
    cancel.abort();
    expect(await call).toBe("cancelled");
    await allEnd(pids);
  });

  test("a background job neither holds the call open nor outlives it", async () => {
    const { stdout } = await execute("sh 'sleep 600 & echo $!'");
    await allEnd([Number(stdout)]);
  });

  test("a daemon that keeps the script's streams does not hold the call open", async () => {
    const daemon = "const child = Bun.spawn(['sleep', '600'], { detached: true, stdout: 'inherit' })";
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "daemon.ts"), `${daemon}; child.unref(); console.log(String(child.pid));`);
    const { stdout } = await execute(`sh '"${process.execPath}" daemon.ts'`, { cwd });
    expect(stdout).toMatch(/^\d+\n$/);
    expect(process.kill(Number(stdout), "SIGKILL")).toBe(true);
  });
});

test("a script does not outlive a server that is killed", async () => {
  await using bridge = await startBridge({ env: EMBEDDED });
  const { script, started } = endlessScript();
  const call = bridge.call("mix_execute", { script }).catch(() => "closed");
  const pids = await started();
  process.kill(bridge.pid, "SIGKILL");
  expect(await call).toBe("closed");
  await allEnd(pids);
});

/** Runs the command in a folder of its own, where no broker answers. */
async function command(words: string[], { input = "", env: more = EMBEDDED, files = {} } = {}) {
  using broker = new TestBroker();
  const env = bridgeEnvironment(`${broker.url}/nowhere`, more);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(env.HOME, name), content);
  return await run([await compiledBinary("cosmix-mcp"), ...words], { env, cwd: env.HOME, input });
}

describe("cosmix-mcp mix", () => {
  test("runs a file with its arguments, input and exit code", async () => {
    const files = { "a.mix": 'print $0, args(), $(cat); eprintf("e"); exit(4)' };
    const result = await command(["mix", "a.mix", "x y", "--", "--flag"], { files, input: "piped" });
    expect(result).toMatchObject({ code: 4, stdout: "a.mix [x y, --flag] piped\n", stderr: "e" });
  });

  test("runs standard input, with or without a broker", async () => {
    const input = "send noded noded.ping; print $rc";
    expect(await command(["mix", "-"], { input })).toMatchObject({ code: 0, stdout: "-3\n", stderr: "" });
    expect((await command(["--local", "mix", "-"], { input })).stdout).toBe("0\n");
  });

  test("runs programs from a module, on the command's own streams", async () => {
    const files = {
      "a.mix": 'require("lib.mix").shout(); run_stream(["echo", yaml_parse("k: v").k]); print [read_stdin()]',
      "lib.mix": `fn shout() = run_pipeline_must([
        {argv: ["cat"], stdin: {inherit: true}}, {argv: ["tr", "a-z", "A-Z"], stdout: inherit}])`,
    };
    const result = await command(["mix", "a.mix"], { files, input: "piped\n" });
    expect(result).toMatchObject({ code: 0, stdout: "PIPED\nv\n[]\n", stderr: "" });
  });

  test("--json gives the error's place", async () => {
    const { code, stdout } = await command(["mix", "--json", "-"], { input: "print 1\n  die no" });
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      stdout: "1\n",
      engine: "embedded",
      error: { code: "USER_DIE", message: "no", line: 2, column: 3 },
    });
  });

  test.each([
    [["gone.mix"], 'There is no script "gone.mix"'],
    [["latin.mix"], "not UTF-8"],
    [["--timeout", "0.1", "loop.mix"], "timed out after 0.1s"],
  ])("mix %p fails and says why", async (words, message) => {
    const files = { "latin.mix": Buffer.from("print 'é'", "latin1"), "loop.mix": "loop end" };
    const { code, stderr } = await command(["mix", ...words], { files });
    expect(stderr).toContain(message);
    expect(code).toBe(1);
  });

  test("a limit also ends a program that has cleared its environment", async () => {
    const flood = "echo $$; yes | head -c 2000000; exec sleep 600";
    const input = `run_argv(["env", "-i", "/bin/sh", "-c", '${flood}'], {stream: true, timeout: 600})`;
    const { stdout } = await command(["mix", "--json", "-"], { input });
    const result = JSON.parse(stdout);
    expect(result.stopped).toBe("output");
    await allEnd([Number.parseInt(result.stdout, 10)]);
  });

  test.skipIf(!existsSync("/dev/full"))("printing to a full disk is an error of the script", async () => {
    using broker = new TestBroker();
    const line = ["/bin/sh", "-c", '"$0" mix - > /dev/full', await compiledBinary("cosmix-mcp")];
    const { code, stderr } = await run(line, { env: bridgeEnvironment(broker.url, EMBEDDED), input: "print 1" });
    expect(stderr).toStartWith("Runtime error at line 1: cannot write to stdout: ENOSPC");
    expect(code).toBe(1);
  });

  test("takes its script along when it is terminated", async () => {
    using broker = new TestBroker();
    const { script, started } = endlessScript();
    const cli = start([await compiledBinary("cosmix-mcp"), "mix", "-"], {
      env: bridgeEnvironment(broker.url, EMBEDDED),
      stdin: Buffer.from(script),
    });
    const pids = await started();
    cli.kill("SIGTERM");
    await allEnd(pids);
  });
});

describe("an installed mix", () => {
  /** A stand-in that prints a version, and otherwise its arguments and input. */
  function installed(version: string) {
    const folder = join(scratchFolder(), "bin");
    mkdirSync(folder);
    const program = `#!/bin/sh\nif [ "$1" = --version ]; then printf '${version}\\n'; else echo "real $*"; cat; fi\n`;
    writeFileSync(join(folder, "mix"), program, { mode: 0o755 });
    return folder;
  }
  const elixir = installed("Erlang/OTP 26\\n\\nMix 1.16.0 (compiled with Erlang/OTP 26)");
  const cosmix = installed("mix 0.108.0");
  const resultOf = async (input: string, env) =>
    JSON.parse((await command(["mix", "--json", "-"], { input, env })).stdout);

  test("runs the script, and is named in the result", async () => {
    expect(await resultOf("print 'send'", { COSMIX_MIX_BIN: join(cosmix, "mix") })).toMatchObject({
      stdout: "real -\nprint 'send'",
      engine: `mix 0.108.0 (${cosmix}/mix)`,
    });
  });

  test("is told from Elixir's by its version line", async () => {
    const path = (...folders) => ({ PATH: [...folders, "/usr/bin", "/bin"].join(":") });
    const onThisHost = existsSync("/opt/cosmix/bin/mix");
    expect((await resultOf("print 1", path(elixir))).engine).toStartWith(onThisHost ? "mix 0." : "embedded");
    expect((await resultOf("print 1", path(elixir, cosmix))).engine).toStartWith("mix 0.");
    const chosen = await command(["mix", "-"], { env: { COSMIX_MIX_BIN: join(elixir, "mix") } });
    expect(chosen.stderr).toContain("does not print");
  });

  test("is passed over for a script that must reach the broker chosen for us", async () => {
    const result = await resultOf("send noded noded.ping", { COSMIX_MIX_BIN: join(cosmix, "mix") });
    expect(result.engine).toBe("embedded");
  });
});
