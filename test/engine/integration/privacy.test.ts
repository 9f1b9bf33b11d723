import { describe, expect, test } from "bun:test";
import { requireKnownGate, withLocalSettings } from "../../../src/engine/integration/portable/private-config.ts";
import { secretsIn } from "../../../src/engine/integration/portable/private-values.ts";
import { DEFAULT_CONFIG } from "../../../src/engine/model/config.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

const files = {
  ".gitignore": ".env\n",
  ".worktreeinclude": ".env\n",
  ".env.example": "API_URL=https://api.example.com\n",
};
const prepare = `printf 'API_URL=https://api.example.com\\r\\nexport STRIPE="planted in quotes" # live\\r\\nDB_HOST=planted.internal\\r\\n' > .env
  echo 'My own notes, planted here.' > CLAUDE.local.md`;
const historyOf = (bench, revision) => bench.shell(`git log -m -p --text ${revision}`);

describe.concurrent("nothing private is committed", () => {
  test("not what a gate prints, nor what an agent quotes from it", async () => {
    const gate = sh("[ ! -e bad ] || { cat .env; echo unforeseen output; exit 1; }");
    const bench = await createWorkbench({ files, prepare, config: { gate, task_gate: ["true"] } });
    await bench.run("touch bad");
    expect((await bench.call("phase_brief", { workflow_id: "w", phase: "repair-1" })).brief).toContain(
      "planted.internal",
    );
    await (await bench.startTask("mv bad good")).finish("Stop using planted.internal\n\nIt is planted in quotes.");
    expect((await bench.land()).status).toBe("merged");
    const history = await historyOf(bench, "main");
    expect(history).toContain("Stop using <DB_HOST>");
    expect(history).not.toMatch(/planted|^\+unforeseen output/m);
  });

  test("not a private config, though the record still says that it was gated", async () => {
    const own = {
      setup: sh("echo registry-planted-anything"),
      gate: ["sh", "-c", "[ ! -e bad ]", "--token=planted-token"],
      agent: { args: ["--header", "planted-argument"] },
    };
    const bench = await createWorkbench({
      prepare: `mkdir .git/cosaw; echo '${JSON.stringify(own)}' > .git/cosaw/config.json`,
    });
    const task = await bench.startTask("touch bad");
    await task.finish();
    await task.does("mv bad good");
    await task.finish("It wanted planted-token");
    expect(await bench.land()).toMatchObject({ status: "merged", gated: true });
    expect(await historyOf(bench, "main")).not.toContain("planted");

    const { config } = JSON.parse(bench.read(".cosaw/w/workflow.json"));
    expect(() => requireKnownGate(withLocalSettings(config, DEFAULT_CONFIG))).toThrow(/private config.*Set gate/);
    expect(withLocalSettings(config, { ...DEFAULT_CONFIG, gate: [["make"]] })).toMatchObject({
      gate: [["make"]],
      setup: [],
    });
  });

  test.each([
    ["a value from .env", "echo 'host = planted.internal' > code", "code holds a value from DB_HOST in .env"],
    ["a copy of a personal file", "cp CLAUDE.local.md code", "code is a copy of the personal file CLAUDE.local.md"],
    ["a token from the environment", "echo $NPM_TOKEN > code", "code holds a value from the variable NPM_TOKEN"],
  ])("work that holds %s goes back, and the commit that held it never lands", async (_, line, finding) => {
    const bench = await createWorkbench({ files, prepare, env: { NPM_TOKEN: "planted-Token" } });
    const task = await bench.startTask(`${line}; git add code; git commit -qm First`);
    expect((await task.finish()).reason).toBe(
      `Its work is not fit to commit: ${finding}. A value that the target already holds is let through.`,
    );
    await task.does("echo clean > code; git commit -qam Second");
    await task.finish();
    expect([(await bench.land()).status, bench.read("code")]).toEqual(["merged", "clean\n"]);
    expect(await historyOf(bench, "main")).not.toContain("planted");
  });

  test.each([
    ["a personal file that it committed", "touch work; git add -A; git add -f .env; git commit -qm All"],
    ["a value in its commit message", "touch work; git add work; git commit -qm 'Use planted.internal'"],
  ])("%s is left out, and the rest lands", async (_, line) => {
    const bench = await createWorkbench({ files, prepare });
    expect([(await bench.run(line)).status, bench.has("work")]).toEqual(["merged", true]);
    expect(await historyOf(bench, "main")).not.toContain("planted");
  });

  test("nor the lines of a key in a .env that no worktree is given, while a well-known setting is anybody's", async () => {
    const dotenv =
      'AWS_REGION=us-east-1\nTZ=Europe/London\nSIGNING="-----BEGIN-----\nplanted line one\nplanted line two\n-----END-----"\n';
    const bench = await createWorkbench({ prepare: `echo .env > .git/info/exclude; printf '%s' '${dotenv}' > .env` });
    const task = await bench.startTask("cp ~/repo/.env fixture");
    expect((await task.finish()).reason).toContain("fixture is a copy of the personal file .env");
    await task.does("echo us-east-1 Europe/London > fixture");
    await task.finish("Its second line is planted line two");
    expect([(await bench.land()).status, await historyOf(bench, "main")]).toEqual([
      "merged",
      expect.not.stringContaining("planted"),
    ]);
  });

  test("a checkpoint carries unfinished work without the files that hold private values", async () => {
    const bench = await createWorkbench({ files, prepare });
    const task = await bench.startTask(
      "git add -f .env; git commit -qm Env; grep DB_HOST .env > leak; echo half > work",
    );
    const history = await historyOf(bench, await bench.checkpoint());
    expect(history).toContain("+half");
    expect(history).not.toContain("planted");
    expect(await task.does("cat leak")).toContain("planted");
  });

  test("a value that the repo has already, or that the brief asks for, is not private", async () => {
    const bench = await createWorkbench({ files, prepare });
    const task = await bench.startTask(
      "echo https://api.example.com planted.internal > docs",
      "Document planted.internal.",
    );
    expect((await task.finish()).status).toBe("merged");
  });
});

test.each([
  ["//registry.example.com/:_authToken=abc-def-ghi", "abc-def-ghi"],
  ['{"private_key": "some long key"}', "some long key"],
  ["curl -H Authorization: Bearer opaque-value", "opaque-value"],
  ["db:\n  password: opaque-value", "opaque-value"],
  ["deploy --api-key opaque-value", "opaque-value"],
  ["postgres://app:hunter-two@db/app", "hunter-two"],
  ["Use ghp_x7Kq2mN9pL4vB8cR1tY6 for it", "ghp_x7Kq2mN9pL4vB8cR1tY6"],
])("the credential in %s is found", (text, value) => {
  expect(secretsIn(text, "").map((found) => found.value)).toContain(value);
});

test.each([
  "pnpm install --frozen-lockfile",
  "author: Somebody",
  "src/components/v2/RateLimiter",
  "POSTGRES_PASSWORD=postgres",
])("%s holds no credential", (text) => expect(secretsIn(text, "")).toEqual([]));
