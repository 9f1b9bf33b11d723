import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { decode, encode, encodeRequest } from "../../../src/cosmix/bus/codec.ts";
import { Refusal } from "../../../src/host/refusal.ts";

const SEEDED = { seed: 20260910, numRuns: 500 };
const textOf = (...pieces) =>
  fc.string({ unit: fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "grapheme", maxLength: 3 })) });
const anyText = textOf("\n", "\r", "\0", "---", "\n---\n", ": ", "\nto: term", " ");
const headerName = fc.oneof(fc.stringMatching(/^[a-z_][\w.-]{0,12}$/), fc.constantFrom("__proto__", "---"));
const headerValue = textOf("---", ": ", " ").map((value) => value.trim());

test("a message survives the round trip, less its body's trailing white space", () => {
  const roundTrip = fc.property(fc.array(fc.tuple(headerName, headerValue)), anyText, (pairs, body) => {
    const headers = Object.fromEntries(pairs);
    expect(decode(encode({ headers, body }))).toEqual({ headers, body: body.trimEnd() });
  });
  fc.assert(roundTrip, SEEDED);
});

test("no text in any field can add a header or change the route", () => {
  const outcomes = new Set();
  const contained = fc.property(anyText, anyText, anyText, anyText, (command, name, value, body) => {
    let text: string;
    try {
      text = encodeRequest({ to: "demo", command, headers: { [name]: value }, body }, "7");
    } catch (error) {
      outcomes.add("refused");
      expect(error).toBeInstanceOf(Refusal);
      return;
    }
    outcomes.add("sent");
    const routing = { command: command.trim(), from: "anonymous", id: "7", to: "demo", type: "request" };
    expect(decode(text)).toEqual({ headers: { ...routing, [name]: value.trim() }, body: body.trimEnd() });
  });
  fc.assert(contained, SEEDED);
  expect(outcomes).toEqual(new Set(["refused", "sent"]));
});

test("any text is a message exactly when it has both fences", () => {
  const fenced = fc.property(fc.constantFrom("", "---\n"), anyText, (opening, rest) => {
    const text = opening + rest;
    expect(decode(text) !== undefined).toBe(/^---\n(.*\n)?---\n/s.test(text));
  });
  fc.assert(fenced, SEEDED);
});

test("reading is lenient about header lines", () => {
  expect(decode("---\n---\n")).toEqual({ headers: {}, body: "" });
  expect(decode("---\nrc: 1\nmalformed\n rc :  5 \nurl: ws: x\n---\n a\n---\nb \n\n")).toEqual({
    headers: { rc: "5", url: "ws: x" },
    body: " a\n---\nb",
  });
});

test.each(["to", "from", "id", "type", "command"])("a caller cannot set the %s header", (name) => {
  expect(() => encodeRequest({ to: "demo", command: "x", headers: { [name]: "1" } })).toThrow("routes the message");
});

test("the broker's limits are applied before sending", () => {
  const headers = Object.fromEntries(Array.from({ length: 4097 }, (_, index) => [`h${index}`, "x"]));
  expect(() => encode({ headers, body: "" })).toThrow("at most 4096 headers");
  expect(() => encode({ headers: {}, body: "é".repeat(4 * 1024 * 1024) })).toThrow("8 MiB");
});
