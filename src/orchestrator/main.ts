import { Type } from "typebox";
import type { Environment } from "../host/program.ts";
import { runCli } from "../operation/cli.ts";
import { closed } from "../operation/closed.ts";
import { operationsOn } from "../operation/operation.ts";

const DESCRIPTION = `COSAW's system of record, with its REST API and dashboard.

With no command, it serves. It is configured by environment variables, such as COSAW_PORT and
COSAW_WORKSPACES; docs/rest.md lists them.`;

const operation = operationsOn<Environment>();

const serve = operation({
  name: "serve",
  description: "Serve until SIGINT or SIGTERM. Agents keep working when it stops.",
  input: closed({}),
  output: Type.Void(),
  cli: { example: "" },
  async run(_input, env) {
    const { serveUntilSignalled } = await import("./serve.ts");
    await serveUntilSignalled(env);
  },
});

const worker = operation({
  name: "worker",
  description:
    "Run workflows for a fleet, until SIGINT or SIGTERM drains it. It needs COSAW_NATS_URL and COSAW_REPO_ALLOW; " +
    "see docs/fleet.md.",
  input: closed({}),
  output: Type.Void(),
  cli: { example: "" },
  async run(_input, env) {
    const { workUntilSignalled } = await import("./fleet/worker/main.ts");
    await workUntilSignalled(env);
  },
});

/** Runs one command, `serve` unless another is named, and returns the exit code. */
export function main(words: string[]): Promise<number> {
  return runCli(
    {
      program: "phase-orchestrator",
      description: DESCRIPTION,
      operations: [serve, worker],
      context: process.env,
    },
    words.length > 0 ? words : [serve.name],
  );
}
