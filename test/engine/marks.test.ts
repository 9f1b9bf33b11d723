import { expect, test } from "bun:test";
import { join } from "node:path";
import { Runtime } from "../../src/engine/session/runtime.ts";
import { currentOwner, shortHash } from "../../src/engine/store/owner.ts";
import { repoAt } from "../../src/engine/store/repo.ts";
import { WorkflowStore } from "../../src/engine/store/workflow-store.ts";
import { scratchFolder } from "../support/scratch.ts";

const env = { COSAW_HOME: scratchFolder("home") };

function runtimeInNewRepo(ownerChanges = {}) {
  const root = scratchFolder("repo");
  const repo = repoAt({ root, git_dir: join(root, ".git") }, env);
  return new Runtime({ env }, new WorkflowStore(repo, "same"), { ...currentOwner(repo), ...ownerChanges });
}

test.each(["gate-same", "queue-same"])("two repos with one workflow id mark %s differently", (name) => {
  expect(runtimeInNewRepo().markOf(name)).not.toBe(runtimeInNewRepo().markOf(name));
});

test("what version 0.1.0 started is still known by its mark", () => {
  const [older, newer] = [runtimeInNewRepo({ repo_mark: undefined }), runtimeInNewRepo()];
  const home = shortHash(older.owner.home_id);
  for (const name of ["phase-1-a", "main-same", "gate-same"]) expect(older.markOf(name)).toBe(`${home}-${name}`);
  // Its supervisor may still be running, and looks for a new workflow's panes too.
  for (const name of ["phase-1-a", "main-same"]) expect(newer.markOf(name)).toBe(`${home}-${name}`);
});
