import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { Bus } from "../../src/engine/store/bus.ts";
import { start } from "../../src/host/program.ts";
import { scratchFolder } from "../support/scratch.ts";

/** Prints each message's number once `send` has returned. Large messages widen the window in which a kill tears one. */
const WRITER = `
  import { writeSync } from "node:fs";
  import { Bus } from ${JSON.stringify(join(import.meta.dir, "../../src/engine/store/bus.ts"))};
  const [folder, from] = process.argv.slice(1);
  const bus = new Bus(folder);
  bus.register(from, { role: "task" });
  for (let n = 0; n < 150; n++) {
    bus.send({ from, to: "main", kind: "status", text: n + " " + "x".repeat(n % 10 ? 50 : 200_000) });
    writeSync(1, n + "\\n");
  }
`;

test("8 processes writing to the bus, half of them killed, lose no acknowledged message", async () => {
  const folder = scratchFolder();
  const bus = new Bus(folder);
  const acknowledged = await Promise.all(
    Array.from({ length: 8 }, async (_, index) => {
      const writer = start([process.execPath, "-e", WRITER, folder, `writer-${index}`], {
        stdin: "ignore",
        stdout: "pipe",
        stderr: "inherit",
      });
      let printed = "";
      for await (const chunk of writer.stdout) {
        printed += Buffer.from(chunk);
        if (index % 2 && printed.length > index * 20) writer.kill("SIGKILL");
      }
      return printed
        .trim()
        .split("\n")
        .map((n) => `writer-${index} ${n}`);
    }),
  );
  // A kill seldom lands inside a write, so one torn line is made certain.
  for (const file of ["audit.jsonl", "inbox/main.jsonl"]) {
    appendFileSync(join(folder, "bus", file), '{"from":"writer-1","te');
  }
  bus.send({ from: "last", to: "main", kind: "status", text: "0" });

  for (const messages of [bus.read(10_000), bus.take("main").messages]) {
    const arrived = messages.map(({ from, text }) => `${from} ${text.split(" ")[0]}`);
    const distinct = new Set(arrived);
    expect([...acknowledged.flat(), "last 0"].filter((sent) => !distinct.has(sent))).toEqual([]);
    expect(distinct.size).toBe(arrived.length);
  }
  expect(bus.unread("main").messages).toEqual([]);
  expect(Object.keys(bus.registry())).toHaveLength(8);
});
