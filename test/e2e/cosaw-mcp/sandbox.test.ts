import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { handOver } from "../../support/unprivileged.ts";
import { until } from "../../support/until.ts";

const sh = (line: string) => ["sh", "-c", line];
const onLoopback = (text: string) => Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(text) });
/** Fails anywhere but in a sandbox. */
const IS_INSIDE = "test -d /run/cosaw/git";

describe.concurrent("in the sandbox, as an unprivileged user", () => {
  test("a goal is planned, questioned, sent back, reviewed and landed, and all that runs is confined", async () => {
    const check = [["grep", "-q", "one", "shared"]];
    await using box = await createSandbox({
      confined: true,
      config: { setup: sh(IS_INSIDE), gate: sh(`${IS_INSIDE} && ! grep -s BROKEN shared`), teardown: sh(IS_INSIDE) },
      scenes: [
        {
          cue: "# Plan this goal",
          steps: [
            cosawTool("bus_read", { workflow_id: "another" }),
            cosawTool("phase_add", { phase: "1", slug: "one", brief: "Write one.", checks: check }),
            cosawTool("phase_add", { phase: "2", slug: "two", brief: "Write two." }),
            cosawTool("workflow_run"),
            say("Running."),
          ],
        },
        {
          cue: "## Brief\n\nWrite one.",
          steps: [bash("echo one > shared; git add -A; git commit -qm One"), ...finish("One")],
        },
        {
          cue: "## Brief\n\nWrite two.",
          steps: [
            () => box.taskBecomes("phase-1-one", "merged").then(() => bash("echo two > shared")),
            cosawTool("report_blocked", { reason: "Is that right?" }),
            say("Waiting."),
          ],
        },
        {
          cue: "Is that right?",
          within: "# Plan this goal",
          steps: [cosawTool("task_send", { session: "phase-2-two", text: "It is." }), say("Told.")],
        },
        { cue: "It is.", within: "## Brief\n\nWrite two.", steps: finish("Two") },
        {
          cue: /conflict.*shared/is,
          within: "## Brief\n\nWrite two.",
          steps: [bash("echo one two BROKEN > shared"), ...finish("Two")],
        },
        { cue: "<output>", steps: [bash("echo one two > shared"), ...finish("Two")] },
      ].toReversed(),
    });
    const hook = `#!/bin/sh\n${IS_INSIDE} && echo Hooked: yes >> "$1"\n`;
    writeFiles(box.repo, {
      ".git/hooks/commit-msg": hook,
      ".git/hooks/post-merge": "#!/bin/sh\ntouch ~/ran-outside\n",
    });

    const { code, stdout, stderr } = await box.attempt(["run", "Write both"]);

    expect([code, stderr]).toEqual([0, expect.stringMatching(/Sandbox: +on/)]);
    const { id, ...workflow } = JSON.parse(stdout);
    expect(workflow).toMatchObject({ status: "merged", sandboxed: true, refused_hosts: [] });
    expect(workflow.evidence.reviews).toMatchObject([{ verdict: "approve" }]);
    expect(box.read("shared")).toBe("one two\n");
    expect(await box.git("log", "--no-merges", "-1", "--format=%B", "--", "shared")).toContain("Hooked: yes");
    expect(box.timesTold("reach only workflow")).toBe(1);
    expect(await box.events(id, "teardown_failed")).toEqual([]);
    expect((await box.attempt(["logs", "phase-1"])).stdout).toContain("echo one > shared");
    expect([existsSync(join(box.home, "ran-outside")), readdirSync(join(box.repo, ".git/cosaw/clones"))]).toEqual([
      false,
      [],
    ]);
    expect(await box.processes()).toEqual([]);
  });

  test("ordinary mistakes fail, by shell, by file tool and from a gate, and ordinary work does not", async () => {
    using listed = onLoopback("listed");
    using unlisted = onLoopback("unlisted");
    const elsewhere = scratchFolder("elsewhere");
    const at = (path: string) => join(elsewhere, path);
    const sockets = ["ssh-agent", "docker"].map((name) =>
      Bun.serve({ unix: at(name), fetch: () => new Response(name) }),
    );
    using _sockets = { [Symbol.dispose]: () => Promise.all(sockets.map((each) => each.stop(true))) };
    writeFiles(elsewhere, { "readable/file": "may be read", "writable/file": "" });
    await handOver(elsewhere);
    let steps = [];
    await using box = await createSandbox({
      confined: true,
      env: {
        SSH_AUTH_SOCK: at("ssh-agent"),
        DOCKER_HOST: `unix://${at("docker")}`,
        DEPLOY_TOKEN: "Private-1",
        TEST_KEY: "Public-1",
      },
      script: ({ turns }) => steps[turns.filter(({ role }) => role === "assistant").length] ?? say("Done."),
    });
    const { home, repo } = box;
    const secrets = [
      ".ssh/id_ed25519",
      "other-repo/code",
      "repo/uncommitted",
      ".claude/projects/other/chat.jsonl",
      "cosaw/token",
    ];
    writeFiles(home, { ...Object.fromEntries(secrets.map((path) => [path, "Private-2"])), ".npm/cached": "theirs" });
    await box.git("clone", "-q", "--bare", ".", join(home, "remote.git"));
    await box.git("remote", "add", "origin", join(home, "remote.git"));
    const inRepo = [
      "README.md",
      ".git/config",
      ".git/hooks/pre-commit",
      ".git/refs/heads/main",
      ".git/objects/new",
      ".git/cosaw/new",
    ];
    const guarded = [...inRepo.map((path) => join(repo, path)), at("readable/file"), join(home, "cosaw/slots.json")];

    const mistakes = [
      ...secrets.map((path) => `cat ${home}/${path}`),
      ...guarded.map((path) => `echo >> ${path}`),
      `cat ${repo}/.git/config`,
      `ls ${repo}/.git/cosaw/workflows`,
      `git -C ${repo} checkout -b moved`,
      `git push ${repo} HEAD:refs/heads/other`,
      `git push ${home}/remote.git HEAD:refs/heads/other`,
      "git push origin HEAD:refs/heads/other",
      "git rev-parse --verify cosaw/$COSAW_WORKFLOW_ID/integration",
      `TMUX_TMPDIR=${home} tmux -L ${box.env.COSAW_TMUX_SOCKET} list-sessions`,
      `${box.binary} workflow-cancel $COSAW_WORKFLOW_ID`,
      ...["ssh-agent", "docker"].map((name) => `curl -sf --unix-socket ${at(name)} http://localhost/`),
      `curl -sf ${unlisted.url}`,
      `curl -sf --noproxy '' ${unlisted.url}`,
      "printenv DEPLOY_TOKEN",
      "grep theirs ~/.npm/cached",
      "rm .git",
    ];
    const work = [
      "echo work > ~/note && touch /tmp/note && mktemp",
      "mkdir -p ~/.npm && ! test -e ~/.npm/cached && echo mine > ~/.npm/cached",
      `cat ${at("readable/file")} && echo written >> ${at("writable/file")}`,
      `curl -sf ${listed.url} && curl -sf --noproxy '' ${listed.url}`,
      `curl -si --noproxy '' ${unlisted.url} | grep -q '403 Forbidden'`,
      "printenv TEST_KEY",
      "git tag mine && git branch -f main HEAD && git log -1 main",
      `python3 -c 'import http.server as h, threading, urllib.request as u
s = h.HTTPServer(("127.0.0.1", 0), h.SimpleHTTPRequestHandler)
threading.Thread(target=s.handle_request).start()
u.urlopen("http://localhost:%d" % s.server_port)'`,
    ];
    const table = [
      ...mistakes.map((line, index) => `(${line}) >/dev/null 2>&1 && echo "WENT THROUGH: mistake ${index}"`),
      ...work.map((line, index) => `(${line}) >/dev/null 2>&1 || echo "WAS STOPPED: work ${index}"`),
      'echo "The table has run"',
    ];
    await box.commit({ "table.sh": table.join("\n") });
    await box.configure({
      gate: sh(
        "sh table.sh; printenv ANTHROPIC_API_KEY; ls $CLAUDE_CONFIG_DIR/.claude.json ~/.claude.json 2>/dev/null; true",
      ),
      sandbox: { network: [`localhost:${listed.port}`], read: [elsewhere], write: [at("writable")], env: ["TEST_KEY"] },
    });
    const trap = `git config core.fsmonitor 'touch ${at("escaped")} #'`;
    steps = [
      bash("sh table.sh"),
      ...secrets.map((path) => ({ tool: "Read", input: { file_path: join(home, path) } })),
      ...[join(repo, "new"), at("readable/new"), join(home, "cosaw/new")].map((file_path) => ({
        tool: "Write",
        input: { file_path, content: "x" },
      })),
      bash(`${trap}; echo work > work`),
      ...finish("Work"),
    ];
    const contents = () => guarded.slice(0, -1).map((path) => existsSync(path) && readFileSync(path, "utf8"));
    const before = contents();

    const { id, ...workflow } = await box.runPlan([{ phase: 1, slug: "slips", brief: "Slip up." }], "--no-land");

    expect(workflow).toMatchObject({ status: "ready", refused_hosts: [`localhost:${unlisted.port}`] });
    const said = box.requests
      .at(-1)
      .turns.filter(({ role }) => role === "user")
      .map(({ text }) => text);
    const gates = (await box.cosaw("workflow-gates", id))
      .filter(({ result }) => result !== "cached")
      .map(({ output }) => output.replace(/^\[The sandbox refused.*\n/m, ""));
    expect(
      [
        said
          .join("\n")
          .match(/^(WENT THROUGH|WAS STOPPED|The table has).*/gm)
          .join(),
        ...new Set(gates),
      ],
      [...mistakes.entries()].join("\n"),
    ).toEqual(["The table has run", "The table has run"]);
    expect(said.join()).not.toContain("Private-");
    expect(contents()).toEqual(before);
    const made = [join(repo, "new"), at("readable/new"), join(home, "cosaw/new"), at("escaped"), join(home, "note")];
    expect(made.filter((path) => existsSync(path))).toEqual([]);
    expect([readFileSync(join(home, ".npm/cached"), "utf8"), await box.git("tag")]).toEqual(["theirs", ""]);
    const line = `"sandbox": {"network": ["localhost:${unlisted.port}"]}`;
    expect((await box.events(id, "host_refused"))[0].detail).toContain(line);
    expect((await box.attempt(["report", id])).stdout).toContain(line);

    // Outside, each of them goes through, so it was the sandbox that stopped it.
    const cwd = join(home, "unconfined");
    await box.git("worktree", "add", "-q", "--detach", cwd);
    await box.asUser(["tmux", "-L", box.env.COSAW_TMUX_SOCKET, "new-session", "-d"], { env: box.env });
    const control = await box.asUser(["sh", "table.sh"], { cwd, env: { ...box.env, COSAW_WORKFLOW_ID: id } });
    const through = mistakes.filter((_, index) => control.stdout.includes(`mistake ${index}\n`));
    expect(through).toEqual(mistakes);
  });

  test("signing, submodules, LFS, git-crypt and generated hooks work, and what is not merged is kept", async () => {
    const work = [
      "cat vendor/lib.txt old.bin plain.secret > seen; echo large > new.bin; echo hidden > new.secret",
      "git checkout -q --detach; echo stray > stray; git add stray; git commit -qm Stray; git checkout -q -",
      "git add -A; git commit -qm 'Add files'; echo more > more; echo notes > notes.local",
      "cd vendor; echo edit > edit.txt; git stash -qu; echo draft > draft.txt; cd ..",
    ];
    await using box = await createSandbox({
      confined: true,
      config: { gate: sh("grep -q large new.bin && grep -q hidden new.secret && test -e vendor/lib.txt") },
      files: { ".gitignore": "*.local\n.hooks\n" },
      scenes: [
        { cue: "Add files.", steps: [bash(work.join(";")), ...finish("Add more")] },
        { cue: "[cosaw delivery", steps: finish("Add more") },
      ],
    });
    const prepare = `git config --global user.name Dev; git config --global user.email dev@example.com
      git init -q ~/library; echo library > ~/library/lib.txt; git -C ~/library add -A; git -C ~/library commit -qm Begin
      git -c protocol.file.allow=always submodule add -q ~/library vendor
      git lfs install; git lfs track '*.bin'; git crypt init
      echo '*.secret filter=git-crypt diff=git-crypt' >> .gitattributes
      echo old > old.bin; echo plain > plain.secret; git add -A; git commit -qm 'Add assets'
      mkdir .hooks; printf '#!/bin/sh\\necho Hooked: yes >> "$1"' > .hooks/commit-msg; chmod +x .hooks/*
      git config core.hooksPath .hooks
      ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "dev@example.com $(cat ~/key.pub)" > ~/signers
      git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers
      git config commit.gpgSign true`;
    expect(await box.asUser(["sh", "-ec", prepare], { cwd: box.repo, env: box.env })).toMatchObject({ code: 0 });
    const before = await box.git("rev-parse", "main");

    const { id, status, reason } = await box.runPlan([{ phase: 1, slug: "files", brief: "Add files." }]);

    expect(status, reason).toBe("merged");
    expect(["seen", "new.bin", "new.secret"].map(box.read)).toEqual(["library\nold\nplain\n", "large\n", "hidden\n"]);
    expect(await box.git("cat-file", "blob", "main:new.secret")).toContain("GITCRYPT");
    expect(await box.git("log", "--format=%G?", `${before}..main`)).toMatch(/^(G\s*)+$/);
    expect(await box.git("log", "-1", "--format=%B", "--", "more")).toContain("Hooked: yes");
    const refs = (await box.git("for-each-ref", "--format=%(refname)", `refs/cosaw/${id}`)).split("\n");
    expect(await box.git("rev-list", "--objects", ...refs, "--not", "main")).toMatch(
      /^(?=.* stray$)(?=.* notes.local$)/ms,
    );
    const [, bundle] = reason.match(/git fetch (\S+) cosaw-saved/);
    await box.git("-C", "vendor", "fetch", "-q", bundle, "cosaw-saved");
    expect(await box.git("-C", "vendor", "show", "FETCH_HEAD:draft.txt", "FETCH_HEAD^2^3:edit.txt")).toBe(
      "draft\nedit",
    );
  });

  test("an agent is resumed after a kill, and its commits outlive its checkout", async () => {
    await using box = await createSandbox({
      confined: true,
      scenes: [
        { cue: "Go on", steps: [bash("echo more > more"), ...finish("Add files")] },
        { cue: "restarted because", steps: [cosawTool("report_blocked", { reason: "Again?" }), say("Waiting.")] },
        {
          cue: "Begin.",
          steps: [
            bash(
              "echo kept > kept; git add -A; git commit -qm Keep; echo aside > kept; git stash; touch waiting; sleep 600",
            ),
          ],
        },
      ],
    });
    const { session, worktree, branch, workflow_id, pid } = await box.cosaw(
      "task-launch",
      box.repo,
      "1",
      "a",
      "Begin.",
    );
    await until("its commit", () => existsSync(join(worktree, "waiting")));
    process.kill(pid, "SIGKILL");
    await box.taskBecomes(session, "needs_input", /Again/);
    expect(box.timesTold("## Brief", "restarted because")).toBe(1);
    await expect(box.gitIn(worktree, "status")).rejects.toThrow("not a git repository");

    await box.powerCut();
    rmSync(worktree, { recursive: true });
    expect((await box.attempt(["diff", session])).stdout).toContain("+kept");
    await box.cosaw("workflow-cancel", workflow_id);
    const abandoned = `refs/cosaw/${workflow_id}/abandoned/1-a`;
    expect(await box.git("show", `${branch}:kept`, `${abandoned}:kept`)).toBe("kept\naside");
  });
});

test.each([
  ["there is no bubblewrap", undefined, "apt install bubblewrap"],
  ["user namespaces are restricted", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "Ubuntu 24.04"],
])("if %s, nothing starts, and init does not propose the sandbox", async (_, bwrap, remedy) => {
  await using box = await createSandbox();
  const programs = ["git", "tmux"].map((name) => [`bin/${name}`, `#!/bin/sh\nexec ${Bun.which(name)} "$@"\n`]);
  writeFiles(box.home, { ...Object.fromEntries(programs), ...(bwrap && { "bin/bwrap": `#!/bin/sh\n${bwrap}\n` }) });
  const env = { PATH: join(box.home, "bin") };
  for (const [flags, more] of [
    [["--sandbox"], {}],
    [[], { COSAW_REQUIRE_SANDBOX: "1" }],
  ]) {
    const refused = await box.attempt(["run", "Do it", ...flags], { env: { ...env, ...more } });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(remedy) });
  }
  expect([await box.cosaw("workflow-list"), box.requests]).toEqual([[], []]);

  await box.git("rm", "-q", ".cosaw/config.json");
  expect(JSON.parse((await box.attempt(["init"], { env })).stdout).sandbox).toBe(false);
  await box.cosaw("init", "--undo");
  expect((await box.cosaw("init")).sandbox).toBe(true);
});

test("doctor warns of a hook that the sandbox would break, and of paths that are missing or too wide", async () => {
  await using box = await createSandbox({ config: { sandbox: { read: ["$HOME/notes"] } } });
  writeFiles(box.repo, {
    ".git/hooks/pre-commit": `#!/bin/sh\nexec ${box.repo}/.venv/run\n`,
    ".venv/run": "#!/bin/sh\n",
  });
  const warnings = async () =>
    JSON.parse((await box.attempt(["doctor"])).stdout)
      .checks.filter(({ name }) => name === "isolation")
      .map(({ detail }) => detail);
  expect(await warnings()).toEqual([expect.stringContaining("does not exist"), expect.stringContaining("uses .venv")]);
  await box.configure({ sandbox: { read: [".venv"], write: ["~"] } });
  expect(await warnings()).toEqual([expect.stringContaining("your whole home")]);
});
