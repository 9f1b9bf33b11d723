import { expect, test } from "bun:test";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../../src/orchestrator/settings.ts";
import { scratchFolder } from "../support/scratch.ts";

test("by default it is on loopback, with a token that is made once and kept private", () => {
  const env = { HOME: scratchFolder() };
  const settings = readSettings(env);
  expect(settings).toMatchObject({ host: "127.0.0.1", port: 9763, backend: "mcp", allowedHosts: [] });
  expect(settings.token).toMatch(/^[0-9a-f]{64}$/);
  expect(readSettings({ ...env, COSAW_TOKEN: "" }).token).toBe(settings.token);
  expect(statSync(join(settings.home, "token")).mode & 0o777).toBe(0o600);
  expect(readSettings({ ...env, COSAW_TOKEN: "chosen" }).token).toBe("chosen");
});

test("a token file that a person saved is read as meant, and made private", () => {
  const home = scratchFolder();
  writeFileSync(join(home, "token"), "\uFEFFchosen\r\n", { mode: 0o644 });
  expect(readSettings({ COSAW_HOME: home }).token).toBe("chosen");
  expect(statSync(join(home, "token")).mode & 0o777).toBe(0o600);
});

test("lists may have spaces and trailing separators", () => {
  const env = {
    COSAW_HOME: scratchFolder(),
    COSAW_WORKSPACES: "/a:/b c:",
    COSAW_PATH_MAP: "/x = /a, /y=/b c,",
  };
  expect(readSettings(env)).toMatchObject({
    workspaceRoots: ["/a", "/b c"],
    pathMap: [
      { host: "/x", container: "/a" },
      { host: "/y", container: "/b c" },
    ],
  });
});

test.each([
  ["COSAW_PORT", "http"],
  ["COSAW_PORT", "65536"],
  ["COSAW_BACKEND", "grpc"],
  ["COSAW_WORKSPACES", "~/apps"],
  ["COSAW_PATH_MAP", "/srv/apps:/workspace"],
  ["COSAW_ALLOWED_HOSTS", "https://cosaw.internal"],
])("%s=%s is refused by name", (variable, value) => {
  expect(() => readSettings({ COSAW_HOME: scratchFolder(), [variable]: value })).toThrow(
    `${variable} holds "${value}"`,
  );
});
