import { expect, test } from "bun:test";
import { CLI_COMMANDS } from "../../src/cosaw/cli/commands.ts";
import { COMMANDS } from "../../src/engine/contract/commands/index.ts";
import { LaunchOptions, launchOptionsIn } from "../../src/engine/contract/launch-options.ts";
import { Form } from "../../src/orchestrator/dashboard/form.ts";
import { LaunchOptionFields, launchOptionsFrom } from "../../src/orchestrator/dashboard/parts/launch-options.tsx";
import { WorkflowRequest } from "../../src/orchestrator/service/requests.ts";

test("every way to launch a workflow takes every launch option", () => {
  const run = CLI_COMMANDS.find(({ name }) => name === "run");
  const { workflow_create, workflow_start, workflow_submit } = COMMANDS;
  // An empty workflow has nothing to queue.
  const { queue, after, ...others } = LaunchOptions.properties;
  expect(workflow_create.input.properties).toMatchObject(others);
  for (const { properties } of [run.input, workflow_start.input, workflow_submit.input, WorkflowRequest]) {
    expect(properties).toMatchObject(LaunchOptions.properties);
  }
  const fields = [...String(LaunchOptionFields()).matchAll(/name="(\w+)"/g)].map(([, name]) => name);
  expect(fields).toEqual(Object.keys(LaunchOptions.properties));
});

test.each([
  ["target=&prompt=Go", {}],
  ["target=+next+&land=on", { target: "next", land: false }],
])("the form %s asks for %j", (body, options) => {
  expect(launchOptionsIn(launchOptionsFrom(new Form(body)))).toEqual(options);
});
