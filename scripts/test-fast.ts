import { runInteractively } from "../src/host/program.ts";
import { SLOW_TESTS } from "./slow-tests.ts";

const FLAGS = [
  // More than the cores, since several files wait for real processes.
  "--parallel=4",
  // Loading the source anew for each file would take longer than most of these files' tests.
  "--no-isolate",
  "--only-failures",
  ...SLOW_TESTS.map((pattern) => `--path-ignore-patterns=${pattern}`),
];

const command = [process.execPath, "test", ...FLAGS, ...process.argv.slice(2)];
process.exitCode = await runInteractively(command, { ...process.env, COSAW_TEST_FAST: "1" });
