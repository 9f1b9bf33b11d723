// Stands in for a cosaw-mcp that dies in the middle of a call, which the real one cannot be made to do on cue.
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { COMMANDS, TOOL_PREFIX } from "../../../src/engine/contract/commands/index.ts";
import { runCli } from "../../../src/operation/cli.ts";
import { serveMcp } from "../../../src/operation/mcp.ts";
import { aWorkflow } from "./records.ts";

const { CALLS_FILE, DIE_FILE } = process.env;

const operations = ["workflow_get", "workflow_cancel"].map((name) => ({
  name,
  ...COMMANDS[name],
  run({ workflow_id }) {
    appendFileSync(CALLS_FILE, `${name} ${process.pid}\n`);
    if (!existsSync(DIE_FILE)) return aWorkflow(workflow_id);
    rmSync(DIE_FILE);
    process.kill(process.pid, "SIGKILL");
  },
}));

const words = process.argv.slice(2);
if (words[0] === "mcp") await serveMcp({ name: "cosaw", toolPrefix: TOOL_PREFIX, operations, context: {} });
else process.exit(await runCli({ program: "cosaw-mcp", description: "", operations, context: {} }, words));
