import { expect, test } from "bun:test";
import { runMix } from "./run.ts";

/** Runs a script against a Bus that gives every `send` the same outcome, and notes what it was given. */
function onBus(script: string, outcome = { rc: 0, result: null }) {
  const sent = [];
  const bus = {
    send(message, timeoutMs) {
      sent.push({ ...message, timeoutMs });
      return outcome;
    },
    emit: (message) => sent.push({ ...message, emitted: true }),
  };
  return { ...runMix(script, { bus }), sent };
}

test.each([
  ["send noded noded.ping", { to: "noded", command: "noded.ping" }],
  ["send pi-01.lan.bus term.tab.select", { to: "pi-01.lan.bus", command: "term.tab.select" }],
  ['$s = "db"; send $s .. "2" "a-b"', { to: "db2", command: "a-b" }],
  ['$s = "db"; send $s ($s .. ".get")', { to: "db", command: "db.get" }],
  ["$v = get; send db $v", { to: "db", command: "get" }],
  ["send db v b=1+1 a=[nil]", { to: "db", command: "v", body: '{"a":[null],"b":2}' }],
  ["send db v end=1 or=2 to=x", { to: "db", command: "v", body: '{"end":1,"or":2,"to":"x"}' }],
  [
    "send db v a k=1 timeout=0.5 [2] (3) len('ab')",
    { to: "db", command: "v", body: '{"_0":"a","_2":[2],"_3":3,"_4":2,"k":1}', timeoutMs: 500 },
  ],
  ["send db v timeout=nil", { to: "db", command: "v" }],
  ["send db v k=1 body={a: 1}", { to: "db", command: "v", headers: { k: "1" }, body: '{"a":1}' }],
  ["send db db.props.get namespace=ui", { to: "db", command: "db.props.get", headers: { namespace: "ui" } }],
  ["send db db.get namespace=ui", { to: "db", command: "db.get", body: '{"namespace":"ui"}' }],
  ["emit db v x body=hi", { to: "db", command: "v", headers: { _0: "x" }, body: "hi", emitted: true }],
])("%s", (script, message) => {
  const { sent, stderr } = onBus(script);
  expect(stderr).toBe("");
  expect(sent).toEqual([message]);
});

test("send sets $result and $rc, and yields the reply", () => {
  const script = "$r = send db get\nprint $r, $result.a, $rc, len(send db get)";
  expect(onBus(script, { rc: 5, result: { b: [1], a: 2 } }).stdout).toBe("{a: 2, b: [1]} 2 5 2\n");
});

test("a failed delivery yields nil, leaves its reason in $result and breaks a chain", () => {
  const script = "print (send db get), $result, $rc\nsend db get && print sent || print failed";
  expect(onBus(script, { rc: -2, result: "timed out" }).stdout).toBe("nil timed out -2\nfailed\n");
});

test("emit sets nothing", () => {
  expect(onBus("emit db v; print $rc").stderr).toContain("undefined variable '$rc'");
});

test("each line of address is a send", () => {
  const { sent, stdout } = onBus('address db-1\n  get k=1\n\n  "put"; next\nend\nprint $rc');
  expect(sent.map(({ to, command }) => `${to} ${command}`)).toEqual(["db-1 get", "db-1 put", "db-1 next"]);
  expect(stdout).toBe("0\n");
});

test.each([
  ['send db ""', "the verb of a Bus message is empty"],
  ["send db", "expected a verb"],
  ["send db k=1", "expected a verb before the argument 'k='"],
  ["send db get-all", "must be quoted"],
  ["send db v timeout=0", "positive number of seconds"],
  ["send db v timeout=soon", "positive number of seconds"],
  ["$x = emit db v", "'emit' yields no value"],
  ["address db\n send db v\nend", "Parse error at line 2:2"],
])("%j sends nothing", (script, message) => {
  const { sent, stderr } = onBus(script);
  expect(stderr).toContain(message);
  expect(sent).toEqual([]);
});
