import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../../src/host/files.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { ALLOW_LIST, createSandbox, writeFiles } from "../../support/sandbox.ts";
import { scratchFolder } from "../../support/scratch.ts";

async function traces(box) {
  const worktrees = listFolder(join(box.env.COSAW_HOME, "worktrees")).flatMap((repo) =>
    readdirSync(join(box.env.COSAW_HOME, "worktrees", repo)),
  );
  const sessions = listFolder(join(box.env.COSAW_HOME, "sessions"));
  const git = await Promise.all([
    box.git("for-each-ref"),
    box.git("worktree", "list"),
    box.git("status", "--porcelain"),
  ]);
  return {
    git,
    worktrees,
    sessions,
    workflows: listFolder(join(box.repo, ".git/cosaw/workflows")),
    processes: await box.processes(),
  };
}

async function expectRefusal(box, args, message, options = {}) {
  const before = await traces(box);
  const { code, stdout, stderr } = await box.attempt(args, options);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(message);
  expect(stderr.trimEnd().split("\n")).toHaveLength(1);
  expect(await traces(box)).toEqual(before);
}

describe("bad input gets one clear line and changes nothing", () => {
  let box: Awaited<ReturnType<typeof createSandbox>>;
  beforeAll(async () => {
    box = await createSandbox({ claude: fakeAgent() });
  }, 120_000);
  afterAll(() => box[Symbol.asyncDispose]());
  const launch = (...rest) => ["task-launch", ".", ...rest];
  const plan = (...phases) => [
    "run",
    "--plan",
    box.planFile(phases.map((each) => ({ slug: "a", brief: "b", ...each }))),
  ];

  test.each(["../up", "a b", "-rf", "é", "x".repeat(65), "", "a\n", "a;b"])("the identifier %j", async (name) => {
    await expectRefusal(box, launch(name, "slug", "brief"), /phase must be 1 to 64 letters/);
    await expectRefusal(box, launch("1", name, "brief"), /slug must be/);
    await expectRefusal(box, ["workflow-get", "--", name], name ? /workflow_id must be/ : /workflow_id is required/);
  });

  test("a flag-shaped identifier, a mistyped command and an unknown session", async () => {
    await expectRefusal(box, launch("--force", "a", "b"), /Unknown flag --force/);
    await expectRefusal(box, ["task-lanch"], /Did you mean "task-launch"/);
    await expectRefusal(box, ["task-status", "phase-9-none"], /no session phase-9-none/);
  });

  test("not a repo, no commit yet, an unknown base or target", async () => {
    const empty = scratchFolder();
    await expectRefusal(box, ["task-launch", empty, "1", "a", "b"], /is not a git repository/);
    await box.gitIn(empty, "init", "-q");
    await expectRefusal(box, ["run", "a goal", "--repo", empty], /has no commit yet/);
    await expectRefusal(box, launch("1", "a", "b", "nowhere"), /base "nowhere" is not a branch/);
    await expectRefusal(box, ["run", "a goal", "--target", "nowhere"], /no branch nowhere/);
  });

  test("an empty brief, and one over 1 MiB in bytes", async () => {
    await expectRefusal(box, launch("1", "a", " \n"), /brief must be text of at most 1 MiB, not empty/);
    await expectRefusal(box, launch("1", "a", "-"), /1 MiB/, { input: "é".repeat(600_000) });
  });

  test("a cycle, an unknown dependency, a repeated phase and a mistyped plan key", async () => {
    await expectRefusal(box, plan({ phase: 1, after: [2] }, { phase: 2, after: [1] }), /cycle: 1 → 2 → 1/);
    await expectRefusal(box, plan({ phase: 1, after: [7] }), /unknown phase 7/);
    await expectRefusal(box, plan({ phase: 1 }, { phase: "1" }), /defined twice/);
    await expectRefusal(box, plan({ phase: 1, afer: [] }), /unknown key "phases\[0\].afer". Did you mean "after"/);
  });

  test("a plan that is missing or is a folder, and a caveman that is neither true nor false", async () => {
    await expectRefusal(box, ["run", "--plan", "nope.yaml"], /no plan file nope.yaml/);
    await expectRefusal(box, ["run", "--plan", ".cosaw"], /.cosaw is a folder/);
    await expectRefusal(box, launch("1", "a", "b", "", "yes"), /caveman must be true or false/);
  });

  test("a brief that YAML would cut at a #", async () => {
    const input =
      "purpose: Fix\nphases:\n  - phase: 1 # the first\n    slug: a\n    brief: Fix bug #12 in the parser\n";
    await expectRefusal(box, ["run", "--plan", "-"], /takes "#12" for a comment/, { input });
  });

  test("no tmux, and no Claude Code", async () => {
    const bin = scratchFolder();
    symlinkSync(Bun.which("git"), join(bin, "git"));
    await expectRefusal(box, launch("1", "a", "b"), /tmux was not found/, { env: { PATH: bin } });
    await expectRefusal(box, ["run", "a goal"], /Claude Code .* was not found/, {
      env: { COSAW_CLAUDE_BIN: "/no/claude" },
    });
  });

  test("a launch whose agent exits at once, or whose setup fails, leaves nothing behind", async () => {
    const claude = join(scratchFolder(), "claude");
    writeFiles("/", { [claude]: "#!/bin/sh\necho 'error: unknown option' >&2; exit 2\n" });
    await expectRefusal(box, launch("1", "a", "b"), /exited with status 2.*unknown option/, {
      env: { COSAW_CLAUDE_BIN: claude },
    });
    await box.configure({ setup: ["sh", "-c", "echo no network; exit 3"] });
    await expectRefusal(box, launch("1", "a", "b"), /Setup failed.*no network/);
  });

  test("an agent that exits without a word is started again, since tmux may have dropped what it said", async () => {
    const folder = scratchFolder();
    writeFiles(folder, {
      shy: '#!/bin/sh\nmkdir "$0.seen" 2>/dev/null || echo "error: bad settings"; exit 2\n',
      mute: "#!/bin/sh\nexit 3\n",
    });
    await box.configure({ setup: ["true"] });
    const using = (name) => ({ env: { COSAW_CLAUDE_BIN: join(folder, name) } });
    await expectRefusal(box, launch("1", "a", "b"), /status 2.*It said: "error: bad settings"\./, using("shy"));
    await expectRefusal(box, launch("1", "a", "b"), /status 3.*It said nothing\./, using("mute"));
  });

  test("a mistyped config key, and a command given as a string", async () => {
    await box.configure({ max_paralel: 2 });
    await expectRefusal(
      box,
      launch("1", "a", "b"),
      /config.json: unknown key "max_paralel". Did you mean "max_parallel"/,
    );
    await box.configure({ gate: "bun test" });
    await expectRefusal(box, launch("1", "a", "b"), /gate must be an argument array/);
  });
});

test("a damaged or newer record is named in lists, and stops no other work", async () => {
  const files = {
    ".cosaw/newer/workflow.json": '{"format": 99}',
    ".cosaw/damaged/workflow.json": "<<<<<<< HEAD",
  };
  await using box = await createSandbox({ claude: fakeAgent(), files });
  const { workflow_id } = await box.cosaw("task-launch", ".", "1", "a", "STAY");
  const { stdout, stderr } = await box.attempt(["workflow-list"]);
  expect(JSON.parse(stdout).map(({ id }) => id)).toEqual([workflow_id]);
  expect(stderr).toMatch(/damaged.workflow.json is damaged.*\n.*newer.workflow.json was written by a newer COSAW/);
});

test("a plan and a config saved on Windows just work", async () => {
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const config = windows(JSON.stringify({ gate: ["test", "-e", "README.md"], agent: ALLOW_LIST }, null, 2));
  await using box = await createSandbox({ claude: fakeAgent(), files: { ".cosaw/config.json": config } });
  await box.git("config", "core.autocrlf", "true");
  mkdirSync(join(box.repo, "sub"));
  writeFiles(box.home, {
    "plan.yaml": windows(
      "purpose: Café\nphases:\n  - phase: 1\n    slug: a\n    brief: |\n      - First\n      RUN: touch made\n",
    ),
  });
  const { stdout } = await box.attempt(["run", "--plan", "../../plan.yaml"], { cwd: join(box.repo, "sub") });
  const { id, status, gated, purpose } = JSON.parse(stdout);
  expect([status, gated, purpose, box.has("made")]).toEqual(["merged", true, "Café", true]);
  expect(box.read(`.cosaw/${id}/briefs/1-a.md`)).toBe("- First\nRUN: touch made\n");
});
