import { expect, test } from "bun:test";
import { once } from "node:events";
import { createServer } from "node:net";
import { run } from "../../src/host/program.ts";
import { allows, loopbackPorts, mayResolveTo, ruleForUrl, upstreamFor } from "../../src/host/sandbox/addresses.ts";
import { probeSandbox } from "../../src/host/sandbox/bubblewrap.ts";
import { createProxy } from "../../src/host/sandbox/proxy.ts";

const RULES = ["example.com", "*.example.org", "db.example.net:5432", "localhost:8080"];

test.each([
  ["example.com", 443, true],
  ["EXAMPLE.com.", 80, true],
  ["example.com", 22, false],
  ["www.example.com", 443, false],
  ["example.com.evil.test", 443, false],
  ["a.b.example.org", 443, true],
  ["example.org", 443, false],
  ["notexample.org", 443, false],
  ["db.example.net", 5432, true],
  ["db.example.net", 443, false],
  ["127.0.0.1", 8080, true],
  ["[::1]", 8080, true],
  ["localhost", 80, false],
])("%s, port %d, is allowed: %p", (host, port, isAllowed) => expect(allows(RULES, { host, port })).toBe(isAllowed));

test("an allowed name may lead to a private network, but not to this machine or a cloud's credentials", () => {
  const inward = [
    "127.0.0.1",
    "127.9.9.9",
    "0.0.0.0",
    "169.254.169.254",
    "::1",
    "::",
    "fe80::1",
    "::ffff:127.0.0.1",
    "fd00:ec2::254",
  ];
  expect(inward.filter((address) => mayResolveTo("example.com", address))).toEqual([]);
  expect(["203.0.113.7", "10.1.2.3", "2001:db8::1"].every((address) => mayResolveTo("example.com", address))).toBe(
    true,
  );
  expect(mayResolveTo("localhost", "127.0.0.1")).toBe(true);
});

test("a URL's rule names its port only where that is needed, and this machine's ports are forwarded", () => {
  const urls = [
    "https://a:b@Example.com/v1",
    "http://example.com:8081",
    "http://127.0.0.1:4000",
    "http://localhost",
    "direct",
  ];
  const rules = urls.map(ruleForUrl);
  expect(rules).toEqual(["example.com", "example.com:8081", "localhost:4000", "localhost:80", undefined]);
  expect(loopbackPorts(rules.filter(Boolean))).toEqual([4000, 80]);
});

test("the host's own proxy is used for all but its exceptions", () => {
  const env = { HTTPS_PROXY: "proxy.test:3128", NO_PROXY: ".inside.test, near.test" };
  const hosts = ["example.com", "a.inside.test", "near.test", "linear.test", "127.0.0.1"];
  const [through, direct] = ["http://proxy.test:3128", undefined];
  expect(hosts.map((host) => upstreamFor({ host, port: 443 }, env))).toEqual([
    through,
    direct,
    direct,
    through,
    direct,
  ]);
});

test("the proxy hands an allowed request to the host's own proxy, and no other", async () => {
  const asked = [];
  using upstream = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ headers }) => new Response(String(asked.push(headers.get("host")))),
  });
  const take = createProxy({
    rules: ["listed.test"],
    env: { http_proxy: upstream.url.href },
    onRefusal: (rule) => `No ${rule}`,
  });
  await using server = createServer(take).listen(0, "127.0.0.1");
  await once(server, "listening");
  const get = async (url) =>
    (await run(["curl", "-s", "-x", `127.0.0.1:${server.address().port}`, url], { env: { PATH: process.env.PATH } }))
      .stdout;
  expect([await get("http://listed.test/"), await get("http://unlisted.test/"), asked]).toEqual([
    "1",
    "No unlisted.test",
    ["listed.test"],
  ]);
});

test("on macOS it is refused, with what to do instead", async () => {
  await expect(probeSandbox(process.env, "darwin")).rejects.toThrow(/needs Linux.*Nothing was started.*Linux VM/);
});
