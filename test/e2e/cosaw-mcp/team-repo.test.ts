import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";

const PR_URL = "https://github.example/team/repo/pull/7";
/** From gh's manual, for the subcommands that are used. */
const GH_FLAGS = {
  view: ["--comments", "--jq", "--json", "--template", "--web"],
  create: [
    "--assignee",
    "--base",
    "--body",
    "--body-file",
    "--draft",
    "--fill",
    "--head",
    "--label",
    "--reviewer",
    "--title",
  ],
  edit: ["--add-label", "--add-reviewer", "--base", "--body", "--body-file", "--milestone", "--title"],
};

async function addSubmodule(box) {
  writeFiles(box.home, {
    ".gitconfig": '[protocol "file"]\nallow = always\n',
    "library/lib.txt": "library\n",
  });
  const library = join(box.home, "library");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Start"],
  ])
    await box.gitIn(library, ...args);
  await box.git("submodule", "add", "-q", library, "vendor");
  await box.git("commit", "-qm", "build: add the library");
}

async function signCommits(box) {
  const key = join(box.home, "key");
  await run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key]);
  writeFiles(box.home, { signers: `dev@example.com ${readFileSync(`${key}.pub`, "utf8")}` });
  const settings = {
    "user.name": "Dev",
    "user.email": "dev@example.com",
    "commit.gpgsign": "true",
    "gpg.format": "ssh",
    "user.signingkey": key,
  };
  for (const setting of [...Object.entries(settings), ["gpg.ssh.allowedSignersFile", join(box.home, "signers")]]) {
    await box.git("config", ...setting);
  }
}

describe.concurrent("a team's repo", () => {
  test("protected main, hooks, signing, a submodule and a flaky gate, through to a pull request and its review", async () => {
    await using box = await createSandbox({
      config: {
        land: "pr",
        squash: true,
        record: "branch",
        task_gate: ["test", "-e", "vendor/lib.txt"],
        gate: ["sh", "-c", "[ ! -e manual ] || { echo run >> ~/gates; [ $(wc -l < ~/gates) -gt 1 ]; }"],
        gate_retries: 1,
        teardown: ["sh", "-c", "echo $COSAW_SLOT >> ~/torn-down"],
      },
      files: { "tests/old.test.ts": "old\n" },
      scenes: [
        {
          cue: "Add the feature.",
          steps: [
            bash("cat vendor/lib.txt upstream.txt > feature; echo debugger >> feature; rm tests/old.test.ts"),
            ...finish("Add the feature"),
          ],
        },
        {
          cue: "NO DEBUGGER",
          steps: [bash("cat vendor/lib.txt upstream.txt > feature"), ...finish("Add the feature")],
        },
        {
          cue: "Describe it.",
          steps: [
            bash("echo manual > manual"),
            ...finish("Wrote the manual", { commit_message: "docs(manual): describe it" }),
          ],
        },
        {
          cue: "## Brief\n\nRename the file.",
          steps: [bash("mv feature renamed"), ...finish("Rename the feature")],
        },
        {
          cue: "Please rename it.",
          steps: [cosawTool("phase_add", { phase: "3", slug: "fix-name", brief: "Rename the file." }), say("Planned.")],
        },
      ],
    });
    await addSubmodule(box);
    await box.commit({ "upstream.txt": "upstream\n" }, "feat: add what only upstream has");
    await box.git("commit", "--allow-empty", "-qm", "chore: keep to the convention");
    const remote = join(box.home, "remote.git");
    await box.git("clone", "-q", "--bare", ".", remote);
    await box.git("remote", "add", "origin", remote);
    await box.git("reset", "-q", "--hard", "HEAD~2");
    await signCommits(box);
    writeFiles(box.home, {
      "remote.git/hooks/update": '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo protected; exit 1; }\n',
      "repo/.git/hooks/pre-commit":
        "#!/bin/sh\n! git diff --cached | grep -q '^+debugger' || { echo NO DEBUGGER; exit 1; }\n",
      "repo/.git/hooks/commit-msg": "#!/bin/sh\ngrep -qE '^[a-z]+(\\(.*\\))?: [a-z]' \"$1\"\n",
      "bin/gh": `#!/bin/sh\nprintf '%s\\0' "$@" > ~/gh-$2\necho ${PR_URL}\n`,
    });
    box.env.PATH = `${join(box.home, "bin")}:${box.env.PATH}`;
    const mains = () => Promise.all([box.git("rev-parse", "main"), box.gitIn(remote, "rev-parse", "main")]);
    const before = await mains();
    const ghCall = (name) =>
      readFileSync(join(box.home, `gh-${name}`), "utf8")
        .split("\0")
        .slice(0, -1);

    const plan = box.planFile([
      { phase: 1, slug: "feature", brief: "Add the feature." },
      { phase: 2, slug: "docs", brief: "Describe it.", after: [1] },
    ]);
    const { id, branch, ...workflow } = await box.cosaw("run", "--plan", plan);

    expect(workflow).toMatchObject({ status: "ready", pr_url: PR_URL });
    const history = () => box.git("log", "--format=%G? %s", `origin/main..origin/${branch}`);
    expect(await history()).toBe("G docs(manual): describe it\nG feat: add the feature");
    expect(await box.gitIn(remote, "show", `${branch}:feature`)).toBe("library\nupstream");
    expect(await box.gitIn(remote, "ls-tree", "--name-only", branch, ".cosaw/")).toBe(".cosaw/config.json");
    expect(await box.git("show", `cosaw/${id}/checkpoint:.cosaw/${id}/reports/2-docs.md`)).toContain(
      "Wrote the manual",
    );
    const created = ghCall("create");
    expect(created.slice(0, -1)).toEqual([
      "pr",
      "create",
      "--base",
      "main",
      "--head",
      branch,
      "--title",
      "A test plan",
      "--body",
    ]);
    expect(created.at(-1)).toMatch(/flaky.*Phase 1: feature.*D tests\/old.test.ts.*Wrote the manual/s);
    expect((await box.cosaw("workflow-gates", id)).find(({ subject }) => subject === "landing")).toMatchObject({
      subject: "landing",
      result: "flaky",
    });
    // Two tasks, the warm gate, and a clean checkout for each run of the last gate and of the base's tests.
    expect(readFileSync(join(box.home, "torn-down"), "utf8").trim().split("\n")).toHaveLength(7);

    rmSync(join(box.home, "gh-create"));
    await box.cosaw("workflow-feedback", id, "Please rename it.");
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({
      status: "ready",
      pr_url: PR_URL,
      iteration: 2,
      branch,
    });
    expect(await history()).toStartWith("G fix: rename the feature\nG docs");
    expect([existsSync(join(box.home, "gh-create")), ghCall("edit").slice(0, 4)]).toEqual([
      false,
      ["pr", "edit", PR_URL, "--body"],
    ]);
    for (const [name, args] of Object.entries({
      create: created,
      edit: ghCall("edit"),
      view: ghCall("view"),
    })) {
      expect(GH_FLAGS[name]).toEqual(expect.arrayContaining(args.filter((arg) => arg.startsWith("--"))));
    }
    expect(await mains()).toEqual(before);
    expect(await box.processes()).toEqual([]);
  });

  test("a signing prompt that nobody answers times out to needs_input, with the work saved, and a retry signs it", async () => {
    await using box = await createSandbox({
      claude: fakeAgent(),
      config: { timeouts: { commit: 3 }, land: "branch" },
    });
    await signCommits(box);
    writeFiles(box.home, { prompt: "#!/bin/sh\nsleep 600\n" });
    await box.git("config", "gpg.ssh.program", join(box.home, "prompt"));
    const { id, branch, status, reason } = await box.runPlan([{ phase: 1, slug: "a", brief: "RUN: echo kept > work" }]);
    expect([status, reason]).toEqual([
      "needs_input",
      expect.stringMatching(/signing prompt.*work is saved.*task-retry/),
    ]);
    expect(await box.git("show", `cosaw/${id}/task/1-a:work`)).toBe("kept");

    await box.git("config", "--unset", "gpg.ssh.program");
    await box.cosaw("task-retry", "phase-1-a");
    expect(await box.cosaw("workflow-wait", id)).toMatchObject({ status: "ready" });
    expect(await box.git("log", "--format=%G?", `main..${branch}`)).toBe("G\nG\nG");
  });

  test("unsaved work inside a submodule keeps the worktree, until it is dealt with", async () => {
    await using box = await createSandbox({ claude: fakeAgent() });
    await addSubmodule(box);
    const { session, worktree } = await box.cosaw("task-launch", ".", "1", "a", "RUN: echo precious > vendor/new.txt");
    await box.cosaw("task-wait", session);
    expect((await box.cosaw("task-close", session)).reason).toMatch(/worktree was kept.*submodule vendor/);
    expect((await box.cosaw("gc")).kept[0]).toContain("submodule vendor");
    expect(readFileSync(join(worktree, "vendor/new.txt"), "utf8")).toBe("precious\n");
    rmSync(join(worktree, "vendor/new.txt"));
    expect((await box.cosaw("gc")).worktrees).toEqual([worktree]);
  });
});
