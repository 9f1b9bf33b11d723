import { expect, test } from "bun:test";
import { runMix } from "./run.ts";

test("input can be read by the line, by the byte and to its end", () => {
  const script = 'print readline("? "), read_stdin_bytes(2)[1], lines(read_stdin()), [readline()]';
  expect(runMix(script, { input: "one\r\nabc\nd\n" }).stdout).toBe("? one 98 [c, d] []\n");
});

test("raw output has nothing added", () => {
  const script = 'write_stdout(1, bytes_from([65])); print_raw([2]); write_stderr("a"); eprint_raw("b", nil)';
  expect(runMix(script)).toMatchObject({ stdout: "1A[2]", stderr: "abnil" });
});
