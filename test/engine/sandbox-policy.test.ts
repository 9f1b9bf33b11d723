import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { withoutPrivateSettings } from "../../src/engine/integration/portable/private-config.ts";
import { DEFAULT_CONFIG, overlay } from "../../src/engine/model/config.ts";
import { registriesFor } from "../../src/engine/session/sandbox/registries.ts";
import { SandboxedCheckout } from "../../src/engine/session/sandbox/sandboxed-checkout.ts";
import { toolchainsOf } from "../../src/engine/session/sandbox/toolchains.ts";
import { variablesFor } from "../../src/engine/session/sandbox/variables.ts";
import { isRunning } from "../../src/host/processes/index.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { createWorkbench } from "../support/workbench.ts";

test("a toolchain on PATH is shown whole, and a folder that only holds programs shows nothing beside them", () => {
  const home = scratchFolder("home");
  const files = [
    ...[".nvm/v22/bin/node", ".nvm/v22/lib/node_modules/npm/x", ".pyenv/shims/python", ".cargo/bin/cargo"],
    ...[".cargo/credentials.toml", "project/bin/tool", ".local/bin/own", ".local/libexec/x", "bin/x", "libexec/x"],
    ...[".local/share/tools/ruff/bin/ruff", ".local/share/tools/ruff/pyvenv.cfg"],
  ];
  writeFiles(home, Object.fromEntries(files.map((file) => [file, ""])));
  symlinkSync(join(home, ".local/share/tools/ruff/bin/ruff"), join(home, ".local/bin/ruff"));
  const entries = [".nvm/v22/bin", ".pyenv/shims", ".cargo/bin", "project/bin", ".local/bin", "bin", ".", ".."];
  const shown = (PATH) => new Set(toolchainsOf({ HOME: home, PATH }).map((path) => relative(home, path)));
  expect([...shown([...entries.map((entry) => join(home, entry)), "."].join(":")).difference(shown(""))]).toEqual([
    ".nvm/v22",
    ".pyenv",
    ".cargo/bin",
    "project/bin",
    ".local/bin",
    ".local/share/tools/ruff",
    "bin",
  ]);
});

test("only the registries that the repo uses are allowed, with the person's mirrors of those", () => {
  const env = { GOPROXY: "https://mirror.test:8443/go,direct", npm_config_registry: "https://npm.test" };
  expect(registriesFor(["README.md", "server/go.mod"], env)).toEqual([
    "proxy.golang.org",
    "sum.golang.org",
    "mirror.test:8443",
  ]);
  expect(registriesFor(["README.md"], env)).toEqual([]);
});

test("credentials and the host's services are left out, and what loads code is set only inside", () => {
  const env = {
    GITHUB_TOKEN: "a",
    DB: "postgres://me:pw@db",
    SSH_AUTH_SOCK: "/s",
    GOCACHE: "/c",
    TEST_KEY: "b",
    LANG: "C",
    LD_PRELOAD: "x.so",
  };
  expect(variablesFor(env, (name) => name === "TEST_KEY")).toEqual({
    passed: { TEST_KEY: "b", LANG: "C" },
    onlyInside: { LD_PRELOAD: "x.so" },
  });
});

test("config files add to each other's lists, a later one can turn it off, and no list is committed", () => {
  const of = (...settings) => settings.reduce((config, sandbox) => overlay(config, { sandbox }), DEFAULT_CONFIG);
  const both = of({ network: ["a.test"] }, true, undefined, { network: ["b.test"], read: ["~/data"] });
  expect(both.sandbox).toEqual({ network: ["a.test", "b.test"], read: ["~/data"], write: [], env: [] });
  expect(withoutPrivateSettings(both).sandbox).toEqual(of(true).sandbox);
  expect([of().sandbox, of(true, false).sandbox]).toEqual([undefined, undefined]);
});

test("a workflow that got its sandbox late is not called sandboxed", async () => {
  const bench = await createWorkbench({ review: true });
  await bench.run("touch a");
  bench.store.apply({ type: "reconfigured", config: overlay(bench.store.read().config, { sandbox: true }) });
  expect(await bench.call("workflow_get", { workflow_id: "w" })).toMatchObject({ sandboxed: false });
});

test("what a killed bubblewrap leaves of a git call ends with its checkout, and with no other", async () => {
  const { store, env } = await createWorkbench();
  const folder = scratchFolder("checkouts");
  writeFiles(folder, { "bin/bwrap": "#!/bin/sh\nsleep 600 >/dev/null 2>&1 &\necho $!\n", "a/file": "", "b/file": "" });
  const site = {
    ...store.read(),
    repo: store.repo,
    env: { ...env, PATH: `${folder}/bin:${env.PATH}` },
    program: [process.execPath],
  };
  const [a, b] = ["a", "b"].map((name) => new SandboxedCheckout({ ...site, path: join(folder, name) }));
  const stranded = (await Promise.all([a, b].map(({ git }) => git.run(["status"])))).map(Number);
  await a.remove();
  expect(stranded.map(isRunning)).toEqual([false, true]);
  await b.remove();
  expect(stranded.map(isRunning)).toEqual([false, false]);
});
