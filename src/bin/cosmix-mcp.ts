#!/usr/bin/env -S bun --no-env-file --config=/dev/null
export {};

const words = process.argv.slice(2);
if (words[0] === "mix-runner") {
  await (await import("../cosmix/mix/child.ts")).runMixChild();
  process.exit();
}
const { main } = await import("../cosmix/main.ts");
const code = await main(words);
// A command may have chosen its own code, as a Mix script that calls `exit` does.
process.exit(process.exitCode || code);
