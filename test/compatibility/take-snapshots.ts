/** Adds what is new to the snapshots, so that it is protected too. It refuses to record a break. */
import { join } from "node:path";
import { readJson, writeAtomically } from "../../src/host/files.ts";
import { breaksBetween } from "./breaks.ts";
import { SNAPSHOTS } from "./promises.ts";

/** One line for each command, tool or route, so that a diff shows which of them changed. */
function layOut(value: object) {
  const lines = Object.entries(value).map(
    ([key, each]) => `${JSON.stringify(key)}: ${key === "paths" ? layOut(each) : JSON.stringify(each)}`,
  );
  return `{\n${lines.join(",\n")}\n}`;
}

for (const { file, take, read } of SNAPSHOTS) {
  const path = join(import.meta.dir, "fixtures", file);
  const [before, now] = [readJson(path), take()];
  const breaks = before ? breaksBetween(read(before), read(now)) : [];
  if (breaks.length > 0) {
    console.error(`${file} is unchanged, because callers would break:\n  ${breaks.join("\n  ")}`);
    process.exitCode = 1;
  } else {
    writeAtomically(path, `${layOut(now)}\n`);
  }
}
