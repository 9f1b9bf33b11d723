import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { Tmux } from "../../src/host/tmux.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";

test("a server is exiting only between its last session and its last client", async () => {
  const folder = scratchFolder();
  const tmux = new Tmux("exiting", { PATH: process.env.PATH, TMUX_TMPDIR: folder });
  expect(await tmux.isExiting()).toBe(false);
  await tmux.newSession({ name: "only", cwd: "/", command: ["sleep", "600"], owner: "" });
  await using _server = { [Symbol.asyncDispose]: () => tmux.killServer() };
  expect(await tmux.isExiting()).toBe(false);

  const lastClient = tmux.call([["kill-session"], ["run-shell", `until [ -e ${folder}/go ]; do sleep 0.05; done`]]);
  await until("the server to be empty", () => tmux.isExiting());
  await Bun.write(`${folder}/go`, "");
  await lastClient;
  await until("the server to be gone", async () => !(await tmux.isExiting()));
});

test("killing a session succeeds if it is gone already, and not if tmux fails", async () => {
  const folder = scratchFolder();
  const tmux = new Tmux("killing", { PATH: process.env.PATH, TMUX_TMPDIR: folder });
  await tmux.killSession("no-server");
  await tmux.newSession({ name: "only", cwd: "/", command: ["sleep", "600"], owner: "" });
  await using _server = { [Symbol.asyncDispose]: () => tmux.killServer() };
  await tmux.killSession("on");
  expect(await tmux.listPanes()).toHaveLength(1);

  writeFileSync(`${folder}/tmux`, "#!/bin/sh\necho out of memory >&2; exit 1\n", { mode: 0o755 });
  await expect(new Tmux("killing", { PATH: folder }).killSession("only")).rejects.toThrow("out of memory");
});
