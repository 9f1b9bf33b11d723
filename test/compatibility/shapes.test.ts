import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { readJson } from "../../src/host/files.ts";
import { breaksBetween } from "./breaks.ts";
import { SNAPSHOTS } from "./promises.ts";

const released = (file) => readJson(join(import.meta.dir, "fixtures", file));

test.each(SNAPSHOTS)("all that $file promised still holds", ({ file, take, read }) => {
  expect(breaksBetween(read(released(file)), read(take()))).toEqual([]);
});

function breaksAfter(file, pick, change) {
  const { read } = SNAPSHOTS.find((snapshot) => snapshot.file === file);
  const changed = released(file);
  change(pick(changed), changed);
  return breaksBetween(read(released(file)), read(changed));
}

describe("a change to a command", () => {
  const NAME = "cosaw-mcp task-launch";
  const after = (change) => breaksAfter("commands.json", (all) => all[NAME], change);
  const TEXT = { type: "string" };

  test.each([
    ["a new command", (command, all) => Object.assign(all, { other: command })],
    ["a new optional input", ({ input }) => Object.assign(input.properties, { model: TEXT })],
    ["an input made optional", ({ input }) => input.required.pop()],
    ["a looser bound", ({ input }) => input.properties.slug.maxLength++],
    [
      "a wider input",
      ({ input }) => Object.assign(input.properties, { trust: { anyOf: [{ type: "boolean" }, TEXT] } }),
    ],
    [
      "a new output",
      ({ output }) => Object.assign(output.properties, { model: TEXT }) && output.required.push("model"),
    ],
    ["a new status", ({ output }) => output.properties.status.enum.push("paused")],
  ])("%s passes", (_, change) => expect(after(change)).toEqual([]));

  test.each([
    ["is gone", (_, all) => delete all[NAME]],
    ["input.trust is gone", ({ input }) => delete input.properties.trust],
    ["input.trust is now required", ({ input }) => input.required.push("trust")],
    ["input.slug has a tighter maxLength", ({ input }) => input.properties.slug.maxLength--],
    ["input.slug has a tighter pattern", ({ input }) => Object.assign(input.properties.slug, { pattern: "^a$" })],
    ["input.slug can no longer be string", ({ input }) => Object.assign(input.properties.slug, { enum: ["a"] })],
    ["from --workflow to --id", ({ places }) => Object.assign(places, { workflow_id: "--id" })],
    ["from argument 3 to argument 2", ({ places }) => Object.assign(places, { slug: "argument 2" })],
    ["output.branch is gone", ({ output }) => delete output.properties.branch],
    ["output.session may now be absent", ({ output }) => output.required.shift()],
    ['output.status can no longer be "starting"', ({ output }) => output.properties.status.enum.shift()],
    [
      "output.attempts can now be number",
      ({ output }) => Object.assign(output.properties.attempts, { type: "number" }),
    ],
  ])("fails with: %s", (message, change) => expect(after(change)).toEqual([expect.stringContaining(message)]));
});

describe("a change to a route", () => {
  const after = (change) => breaksAfter("openapi.json", ({ paths }) => paths, change);
  const listed = (paths) => paths["/api/workflows"].get.responses[200].content["application/json"].schema;

  test.each([
    ["POST /api/workflows is gone", (paths) => delete paths["/api/workflows"].post],
    ["output.202 application/json is gone", (paths) => delete paths["/api/workflows"].post.responses[202]],
    ["input.query limit is gone", (paths) => Object.assign(paths["/api/tasks"].get, { parameters: [] })],
    ["GET /health: input.token is now required", (paths) => delete paths["/health"].get.security],
    ["[].phases[].slug is gone", (paths) => delete listed(paths).items.properties.phases.items.properties.slug],
  ])("fails with: %s", (message, change) => expect(after(change)).toContainEqual(expect.stringContaining(message)));
});
