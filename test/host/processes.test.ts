import { describe, expect, test } from "bun:test";
import { childLoad, endMarked, rememberTree, treeOf } from "../../src/host/processes/index.ts";
import { procTable } from "../../src/host/processes/proc.ts";
import { psTable } from "../../src/host/processes/ps.ts";
import { start } from "../../src/host/program.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const tables = [["ps", psTable], ...(process.platform === "linux" ? [["/proc", procTable]] : [])];

function shell(line: string, env = {}, ...args: string[]) {
  const child = start(["sh", "-c", line, ...args], {
    env: { PATH: process.env.PATH, ...env },
    stdin: "ignore",
    stdout: "pipe",
    stderr: "ignore",
    detached: true,
  });
  return Object.assign(child, {
    [Symbol.dispose]: () => child.exitCode === null && !child.signalCode && process.kill(-child.pid, "SIGKILL"),
  });
}

describe.concurrent.each(tables)("the %s process table", (_, table) => {
  test("gives a process's tree, memory and state", async () => {
    using parent = shell("sleep 60 & sleep 60 & wait");
    const tree = await until("three processes", async () => {
      const found = treeOf(parent.pid, await table.list());
      return found.length === 3 && found;
    });
    expect(tree.map(({ parent }) => parent)).toEqual([process.pid, parent.pid, parent.pid]);
    expect(tree[0].rssBytes).toBeGreaterThan(10_000);
    expect(await childLoad(parent.pid, table)).toBe(0);
    parent.kill("SIGSTOP");
    await until("it to stop", async () => treeOf(parent.pid, await table.list())[0].stopped);
  });

  test("sees a busy child's CPU time grow", async () => {
    using parent = shell("while :; do :; done & wait");
    expect(await until("load", () => childLoad(parent.pid, table))).toBeGreaterThan(0);
  });

  test("ends what carries the mark, orphaned or deaf to SIGTERM, and nothing that only looks like it", async () => {
    const mark = crypto.randomUUID();
    const orphan = `mkfifo "$0"; (trap '' TERM; echo deaf; read line < "$0") &`;
    using marked = shell(orphan, { TEST_MARK: mark }, `${scratchFolder()}/silent`);
    using longer = shell("sleep 60", { TEST_MARK: `${mark}b` });
    using mentions = shell("sleep 60; :", {}, `TEST_MARK=${mark}`);
    await Promise.all([marked.stdout.getReader().read(), marked.exited]);

    expect(await endMarked("TEST_MARK", mark, table)).toHaveLength(1);

    expect(await table.findByVariable("TEST_MARK", mark)).toEqual([]);
    const alive = (await table.list()).filter(({ zombie }) => !zombie).map(({ pid }) => pid);
    expect([longer, mentions].map(({ pid }) => alive.includes(pid))).toEqual([true, true]);
  });

  test("ends the children and the group of a marked process, although their marks cannot be seen", async () => {
    const mark = crypto.randomUUID();
    const hidden = "env -i sh -c 'echo $$; exec sleep 60' &";
    using marked = shell(`(${hidden}); ${hidden} wait`, { TEST_MARK: mark });
    let printed = "";
    for await (const chunk of marked.stdout) {
      printed += Buffer.from(chunk);
      if (printed.split("\n").length > 2) break;
    }
    const children = printed.trim().split("\n").map(Number);
    expect(await endMarked("TEST_MARK", mark, table)).toEqual(expect.arrayContaining([marked.pid, ...children]));
  });

  test("ends a remembered process, but not a stranger who has its pid now", async () => {
    using parent = shell("sleep 60 & echo up; wait");
    await parent.stdout.getReader().read();
    const tree = await rememberTree(parent.pid, table);
    const forerunners = tree.map((entry) => ({ ...entry, started: "earlier" }));
    expect(await endMarked("TEST_MARK", "nobody", table, forerunners)).toEqual([]);
    expect(await endMarked("TEST_MARK", "nobody", table, tree)).toEqual(tree.map(({ pid }) => pid));
    await parent.exited;
  });

  test("ends a process that one scan missed", async () => {
    const mark = crypto.randomUUID();
    using marked = shell("echo up; while :; do :; done", { TEST_MARK: mark });
    await marked.stdout.getReader().read();
    let scans = 0;
    const blinking = { ...table, findByVariable: async (...args) => (scans++ ? table.findByVariable(...args) : []) };
    expect(await endMarked("TEST_MARK", mark, blinking)).toEqual([marked.pid]);
    await marked.exited;
  });
});
