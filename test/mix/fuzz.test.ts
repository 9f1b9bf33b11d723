import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { BUILTINS, REACHING_OUT } from "../../src/mix/builtins/index.ts";
import { readData } from "../../src/mix/data.ts";
import { parseProgram } from "../../src/mix/parser/statements.ts";
import { MixSyntaxError, Source } from "../../src/mix/syntax/source.ts";
import { KEYWORDS } from "../../src/mix/syntax/token.ts";
import { encodeData, encodeJson, fromJson } from "../../src/mix/values/encoding.ts";
import { runMix } from "./run.ts";

const SEEDED = { seed: 8, numRuns: 2000 };

const SYMBOLS = String.raw`( ) [ ] { } , : ; . .. ? ?? ?: = == && || | + - * ** ! < <<E E \ \u{ # -- ' " ~ $ $( ${"$"}{`;
const FRAGMENTS = [...KEYWORDS, ...SYMBOLS.split(" "), "\n", "$x", "f", "1", "0x", "1e", "1.", '"s"', "😀", "\0"];
const fragment = fc.constantFrom(...FRAGMENTS);

const FOLDER = join(import.meta.dir, "scripts");
const SAMPLES = readdirSync(FOLDER)
  .sort()
  .flatMap((name) => readFileSync(join(FOLDER, name), "utf8").split(/^(?=## )/m));

/** Both readers give a result, or a syntax error that points into the text. */
function survives(text: string) {
  for (const read of [() => parseProgram(new Source(text)), () => readData(text)]) {
    try {
      read();
    } catch (error) {
      if (!(error instanceof MixSyntaxError)) throw error;
      expect(error.position.line).toBeWithin(1, text.split(/[\r\n]/).length + 1);
    }
  }
}

test("any run of tokens", () => {
  const soup = fc.array(fc.tuple(fragment, fc.constantFrom("", " ")), { maxLength: 30 });
  fc.assert(
    fc.property(soup, (parts) => survives(parts.flat().join(""))),
    SEEDED,
  );
});

test("any text", () => {
  fc.assert(fc.property(fc.string({ unit: "binary" }), survives), SEEDED);
});

test("real scripts with a piece cut out or replaced", () => {
  const damaged = fc.tuple(fc.constantFrom(...SAMPLES), fc.nat(), fc.nat(12), fc.option(fragment));
  fc.assert(
    fc.property(damaged, ([script, place, length, patch]) => {
      const at = place % script.length;
      survives(script.slice(0, at) + (patch ?? "") + script.slice(at + length));
    }),
    SEEDED,
  );
});

test.each([
  "(",
  "[",
  "{a:",
  "- ",
  "not ",
  "if 1 then ",
  "fn() ",
  "fn() = ",
  "fn($a = ",
  "sh ",
  "send a b ",
  "1 ? 1 : ",
  "try ",
])("%j repeated is refused before the stack overflows", (opener) => {
  expect(() => parseProgram(new Source(opener.repeat(5000)))).toThrow("nesting too deep");
});

test("any value survives being written and read as strict data", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary-ascii" }), fc.boolean(), (json, pretty) => {
      const value = fromJson([json]);
      expect(encodeJson(readData(encodeData(value, pretty)))).toBe(encodeJson(value));
    }),
    { ...SEEDED, numRuns: 300 },
  );
});

test("a builtin given any arguments yields a value, or an error of its own", () => {
  const reachesOut = new Set([...REACHING_OUT.flatMap(Object.keys), "sleep", "password_hash"]);
  const name = fc.constantFrom(...BUILTINS.keys().filter((each) => !reachesOut.has(each)));
  const scalars = ["nil", "true", "0", "-2", "1.5", "1e300", "-1e999", "sqrt(-1)", "''", "'a😀'", "'%*.*f'", "'[('"];
  const value = fc.constantFrom(...scalars, "[]", "[1, [a], nil]", "{k: 1}", "fn($x) = $x", "fn($x, $y) = $y");
  const property = fc.property(name, fc.array(value, { maxLength: 4 }), (builtin, args) => {
    const { stdout, stderr } = runMix(`print ${builtin}(${args.join(", ")})`, { cwd: FOLDER });
    expect(stdout).not.toContain("undefined");
    expect(stderr).not.toContain("too large or too deeply nested");
  });
  fc.assert(property, { ...SEEDED, numRuns: 5000 });
});
