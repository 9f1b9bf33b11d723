import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { environmentFor, STARTED_IN } from "../../src/engine/session/environment/environment.ts";
import { writeFiles } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";

function places(name = "repo") {
  const top = scratchFolder("environment");
  const [checkout, worktree] = [join(top, name), join(top, "worktree")];
  for (const folder of [checkout, worktree]) mkdirSync(folder);
  const fit = (env) => environmentFor(env, { checkout, worktree });
  return { top, checkout, worktree, fit };
}

const venvFiles = (venv, more = {}) => ({ [`${venv}/pyvenv.cfg`]: "home = /opt/python/bin\n", ...more });

test.each(["repo", "my repo (2)"])("paths into the checkout %p lead to the same place in the worktree", (name) => {
  const { checkout, worktree, fit } = places(name);
  const pointingAt = (root) => ({
    PATH: `${root}/node_modules/.bin:/usr/bin:${checkout}-tools/bin`,
    PYTHONPATH: `${root}:${root}/src/`,
    NODE_OPTIONS: `--require ${root}/.pnp.cjs --import=file://${root}/loader.mjs`,
    CFLAGS: `-O2 -I${root}/include`,
    CARGO_TARGET_DIR: `${root}/target`,
    ELSEWHERE: `https://example.com${checkout} /mnt${checkout.replaceAll(" ", "")}`,
  });
  expect(fit(pointingAt(checkout))).toEqual(pointingAt(worktree));
});

test("a link to the checkout, and the checkout in which the workflow was started, count too", () => {
  const { top, checkout, worktree, fit } = places();
  symlinkSync(checkout, join(top, "link"));
  const env = { [STARTED_IN]: join(top, "sibling"), NODE_PATH: `${top}/link/lib:${top}/sibling/vendor` };
  expect(fit(env)).toEqual({ NODE_PATH: `${worktree}/lib:${worktree}/vendor` });
});

test("a data file that the worktree lacks is still found, but code is not", () => {
  const { checkout, worktree, fit } = places();
  writeFiles(checkout, { "key.json": "{}", "app.toml": "", tool: "#!/bin/sh\n", "go.work": "" });
  writeFiles(worktree, { "app.toml": "" });
  const env = { KEY: "key.json", SETTINGS: "app.toml", TOOL: "tool", GOWORK: "go.work" };
  const absolute = Object.fromEntries(Object.entries(env).map(([name, file]) => [name, join(checkout, file)]));
  expect(fit(absolute)).toEqual({ KEY: absolute.KEY, SETTINGS: `${worktree}/app.toml`, TOOL: `${worktree}/tool` });
});

test("what npm run says about its package goes, and the user's npm settings stay", () => {
  const { checkout, fit } = places();
  const left = { npm_config_local_prefix: checkout, npm_package_name: "x", npm_lifecycle_event: "y", INIT_CWD: "/" };
  expect(fit({ ...left, npm_config_registry: "http://127.0.0.1/" })).toEqual({
    npm_config_registry: "http://127.0.0.1/",
  });
});

test("a venv in the checkout gives way to the worktree's, which is active once it is there", () => {
  const { checkout, worktree, fit } = places();
  writeFiles(checkout, venvFiles("env"));
  const env = { VIRTUAL_ENV: `${checkout}/env`, PATH: `${checkout}/env/bin:/usr/bin` };
  const PATH = `${worktree}/env/bin:${worktree}/.venv/bin:/opt/python/bin:/usr/bin`;
  expect(fit(env)).toEqual({ PATH });
  writeFiles(worktree, venvFiles(".venv"));
  expect(fit(env)).toEqual({ PATH, VIRTUAL_ENV: `${worktree}/.venv` });
});

test.each([
  ["__editable__.app-1.0.pth", (checkout) => `${checkout}/src\n`],
  ["__editable___app_1_0_finder.py", (checkout) => `MAPPING = {'app': '${checkout}/app'}\n`],
  ["app.egg-link", (checkout) => `${checkout}\n.`],
])("a venv elsewhere is left only if it imports from the checkout, as by %s", (note, content) => {
  const { top, checkout, worktree, fit } = places();
  const path = `venv/lib/python3.12/site-packages/${note}`;
  const env = { VIRTUAL_ENV: `${top}/venv`, PATH: `${top}/venv/bin:/opt/python/bin` };
  writeFiles(top, venvFiles("venv", { [path]: content(`${top}/another`) }));
  expect(fit(env)).toEqual(env);
  writeFiles(top, { [path]: content(checkout) });
  expect(fit(env)).toEqual({ PATH: `${worktree}/.venv/bin:/opt/python/bin` });
});

test("in a repo that holds the home, the user's tools stay where they are", () => {
  const { checkout, fit } = places();
  const env = { HOME: checkout, PATH: `${checkout}/.cargo/bin:/usr/bin` };
  expect(fit(env)).toEqual(env);
});
