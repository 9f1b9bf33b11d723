import { expect, test } from "bun:test";
import { PathMap } from "../../../src/orchestrator/workspace/path-map.ts";

const paths = new PathMap([
  { host: "/srv/apps/", container: "/workspace" },
  { host: "/srv/apps/big", container: "/mnt/big" },
]);

test.each([
  ["/srv/apps", "/workspace"],
  ["/srv/apps/my shop", "/workspace/my shop"],
  ["/srv/apps/..hidden", "/workspace/..hidden"],
  ["/srv/apps/big/api", "/mnt/big/api"],
  ["/srv/apps/bigger", "/workspace/bigger"],
  ["/srv/apps-old/shop", "/srv/apps-old/shop"],
  ["https://git.example/shop.git", "https://git.example/shop.git"],
])("%s is %s in the container, and back", (host, container) => {
  expect(paths.toContainer(host)).toBe(container);
  expect(paths.toHost(container)).toBe(host);
});

test.each([
  ["See /workspace/my shop/a.ts and /mnt/big.", "See /srv/apps/my shop/a.ts and /srv/apps/big."],
  ["fatal: '/workspace' is locked (/workspace/.git)", "fatal: '/srv/apps' is locked (/srv/apps/.git)"],
])("the text %j has the host's paths", (text, shown) => expect(paths.toHostIn(text)).toBe(shown));

test("a text keeps what only looks like a mapped path", () => {
  const text = "/workspaces /workspace-old /workspace.bak /home/workspace ./workspace https://git.example/workspace";
  expect(paths.toHostIn(text)).toBe(text);
  expect(new PathMap([{ host: "/srv", container: "/" }]).toHostIn("Run /login")).toBe("Run /login");
});
