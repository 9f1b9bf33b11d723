import { expect, test } from "bun:test";
import { checkRepoAllowed } from "../../../src/orchestrator/fleet/repo-url.ts";

const ALLOWED = ["https://git.test/acme", "git@git.test:acme/", "ssh://git@git.test:2222", "/srv/my repos/app"];

test.each([
  "https://git.test/acme/app.git",
  "https://git.test/acme.git",
  "git@git.test:acme/app",
  "ssh://git@git.test:2222/any/app.git",
  "/srv/my repos/app",
  "/srv/my repos/app.git/",
])("%s is allowed", (url) => {
  expect(() => checkRepoAllowed(url, ALLOWED)).not.toThrow();
});

test.each([
  ["https://git.test/acme-labs/app.git", "not allowed"],
  ["ssh://git@git.test:22220/app.git", "not allowed"],
  ["/srv/my repos/application", "not allowed"],
  ["https://git.test/acme/../other/app.git", "must be a git URL"],
  ["https://git.test/acme/%2E%2E/other/app.git", "must be a git URL"],
  ["https://git.test/acme/app\n", "must be a git URL"],
  ["helper::address", "must be a git URL"],
  ["--bare", "must be a git URL"],
  ["app.git", "must be a git URL"],
  ["https://me:secret@git.test/acme/app.git", "holds a password"],
])("%j is refused: %s", (url, cause) => {
  expect(() => checkRepoAllowed(url, ALLOWED)).toThrow(cause);
});
