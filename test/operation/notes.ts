/** A small program on `runCli`, whose streams and exit code the tests can see. */
import { Type } from "typebox";
import { runCli } from "../../src/operation/cli.ts";
import { FailedWith } from "../../src/operation/failed-with.ts";
import { echo } from "./sample.ts";

const failing = {
  ...echo,
  input: Type.Object({}),
  cli: { command: "note-add badly", example: "" },
  run: () => Promise.reject(new FailedWith({ saved: false }, "The disk is full.")),
};

const program = { program: "notes", description: "Keep notes.", operations: [echo, failing], context: {} };
process.exit(await runCli(program, process.argv.slice(2)));
