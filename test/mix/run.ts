import { runScript } from "../../src/mix/script.ts";
import { scratchFolder } from "../support/scratch.ts";

const NO_BROKER = { send: () => ({ rc: -3, result: "no broker" }), emit() {} };

/** Runs a script in this process, in a folder and an environment of its own. */
export function runMix(script: string, { bus = NO_BROKER, cwd = scratchFolder("mix"), input = "" } = {}) {
  let unread = Buffer.from(input);
  const output = { stdout: "", stderr: "" };
  const end = runScript(script, {
    name: "test.mix",
    args: ["first", "2"],
    cwd,
    env: { PATH: process.env.PATH, HOME: "/home/kim", TZ: "Australia/Brisbane", EMPTY: "" },
    markers: { MARK: "1" },
    bus,
    read(buffer) {
      const length = unread.copy(buffer);
      unread = unread.subarray(length);
      return length;
    },
    writeBytes(stream, bytes) {
      output[stream] += Buffer.from(bytes).toString();
    },
    write(stream, text) {
      output[stream] += text;
    },
  });
  return { ...output, ...end };
}
