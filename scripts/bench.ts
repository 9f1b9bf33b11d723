import { join } from "node:path";
import { listFolder } from "../src/host/files.ts";
import { runInteractively } from "../src/host/program.ts";
import { didYouMean } from "../src/operation/suggest.ts";
import { ROOT } from "./compile.ts";

/** Runs the named benchmarks, or all of them, one at a time so that none disturbs another. */

const FOLDER = join(ROOT, "test/bench");
const SUFFIX = ".bench.ts";

const known = listFolder(FOLDER)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const named = process.argv.slice(2);

const unknown = named.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}".${didYouMean(unknown, known)} There are: ${known.join(", ")}.`);
  process.exit(1);
}

const failed: string[] = [];
for (const name of named.length > 0 ? named : known) {
  console.log(`\n# ${name}`);
  if ((await runInteractively([process.execPath, join(FOLDER, name + SUFFIX)])) !== 0) failed.push(name);
}
if (failed.length > 0) {
  console.log(`\nMissed a target, or broke: ${failed.join(", ")}`);
  process.exit(1);
}
