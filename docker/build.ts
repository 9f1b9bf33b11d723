import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { compile, ROOT } from "../scripts/compile.ts";

/** Fills the image's bin folder: our three programs, and the Claude Code release that they are tested with. */
const [folder = "/programs"] = process.argv.slice(2);

for (const name of ["phase-orchestrator", "cosaw-mcp", "cosmix-mcp"]) await compile(name, join(folder, name));

const claude = join(ROOT, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`);
copyFileSync(claude, join(folder, "claude"));
