import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findBroker, nodeConfigPaths } from "../../../src/cosmix/bus/discovery.ts";
import { scratchFolder } from "../../support/scratch.ts";

const DEFAULT_URL = "ws://127.0.0.1:4200/ws";

function configured(text) {
  const etc = scratchFolder("etc");
  writeFileSync(join(etc, "node.conf.mix"), text);
  return { COSMIX_ETC: etc };
}

test.each([
  ['wg_ip: "192.0.2.7"\nnoded: { port: 4300 }', "ws://192.0.2.7:4300/ws"],
  ['\uFEFF-- saved on Windows\r\nnode: alpha\r\nwg_ip: "192.0.2.7"\r\n', "ws://192.0.2.7:4200/ws"],
  ['{ "wg_ip": "", "noded": { "port": 4300, "admit": true }, }', "ws://127.0.0.1:4300/ws"],
  ['wg_ip: "2001:db8::7"', "ws://[2001:db8::7]:4200/ws"],
  ["", DEFAULT_URL],
])("%j means %s", (text, url) => {
  const env = configured(text);
  expect(findBroker(env)).toEqual({ url, origin: `from ${env.COSMIX_ETC}/node.conf.mix` });
});

test.each([
  ["wg_ip: $address", "line 1"],
  ['wg_ip: "192.0.2.7/24"', "wg_ip must be an IP address"],
  ['wg_ip: "192.0.2.7:4300"', "is not an IP address"],
  ["noded: { port: 70000 }", "noded.port must be a number from 1 to 65535"],
])("%j falls back to the default, and says why", (text, cause) => {
  expect(findBroker(configured(text))).toEqual({ url: DEFAULT_URL, origin: expect.stringContaining(cause) });
});

test("with no file, the default says where it looked", () => {
  const etc = scratchFolder("etc");
  expect(findBroker({ COSMIX_ETC: etc })).toEqual({
    url: DEFAULT_URL,
    origin: `the default, as there is no ${etc}/node.conf.mix`,
  });
});

test("the variable wins over a named file, and that over the folder's", () => {
  const named = join(configured("noded: { port: 2 }").COSMIX_ETC, "node.conf.mix");
  const env = configured("noded: { port: 3 }");
  const port = (more) => new URL(findBroker({ ...env, ...more }).url).port;
  expect(port({ COSMIX_BUS_URL: "ws://127.0.0.1:1/ws", COSMIX_NODE_CONFIG: named })).toBe("1");
  expect(port({ COSMIX_NODE_CONFIG: named })).toBe("2");
  expect(port({ COSMIX_NODE_CONFIG: `${named}.absent` })).toBe("3");
  expect(() => port({ COSMIX_BUS_URL: "localhost:1" })).toThrow("not a WebSocket address");
});

test("the folders searched depend on the variables and the user", () => {
  const folders = (env, uid) => nodeConfigPaths(env, uid).map((path) => path.replace("/node.conf.mix", ""));
  expect(folders({ HOME: "/home/a" }, 1000)).toEqual(["/home/a/.config/cosmix", "/etc/cosmix"]);
  expect(folders({ HOME: "/root" }, 0)).toEqual(["/etc/cosmix"]);
  expect(folders({ COSMIX: "/opt/cosmix" }, 1000)).toEqual(["/opt/cosmix/etc", "/etc/cosmix"]);
  expect(folders({ COSMIX: "/opt/cosmix", COSMIX_ETC: "/srv/etc" }, 1000)).toEqual(["/srv/etc"]);
});
