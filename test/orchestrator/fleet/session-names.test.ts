import { expect, test } from "bun:test";
import { repoAt } from "../../../src/engine/store/repo.ts";
import { claimSessionName } from "../../../src/engine/store/sessions.ts";
import { SessionNames } from "../../../src/orchestrator/fleet/session-names.ts";
import { scratchFolder } from "../../support/scratch.ts";

test("a name goes to whoever is first, on the fleet or on this host, and outlasts a restart", () => {
  const home = scratchFolder("home");
  const repo = repoAt({ root: home, git_dir: home }, { COSAW_HOME: home });
  const locally = (wanted: string) =>
    claimSessionName(repo, { wanted, role: "task", workflowId: "local", inUse: new Set() });
  const onFleet = (workflow_id: string, slug: string) =>
    new SessionNames(home).nameOf({ workflow_id, role: "task", phase: "1", slug });

  expect(onFleet("one", "docs")).toBe("phase-1-docs");
  expect(onFleet("two", "docs")).toMatch(/^phase-1-docs-[0-9a-f]{10}$/);
  expect(locally("phase-1-docs")).toBe("phase-1-docs-2");
  expect(onFleet("one", "docs")).toBe("phase-1-docs");
  expect(onFleet("one", locally("phase-1-api").slice("phase-1-".length))).toMatch(/^phase-1-api-\w{10}$/);
});
