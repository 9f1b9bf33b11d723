import { join } from "node:path";
import { compile, ROOT } from "./compile.ts";

/** Writes both binaries to dist/ for this host, or to dist/<target>/ for each target that is named. */

const TARGETS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];

// Whoever knows `bun build` will type its spelling, --target=bun-linux-x64.
const named = process.argv.slice(2).flatMap((word) => word.replace(/^(--target=?)?(bun-)?/, "") || []);

const unknown = named.find((target) => !TARGETS.includes(target));
if (unknown !== undefined) {
  console.error(`There is no target "${unknown}". Name none for this host, or any of: ${TARGETS.join(", ")}.`);
  process.exit(1);
}

for (const target of named.length > 0 ? named : [undefined]) {
  for (const name of ["cosaw-mcp", "cosmix-mcp"]) {
    const path = join("dist", target ?? "", name);
    await compile(name, join(ROOT, path), target);
    console.error(`Built ${path}`);
  }
}
