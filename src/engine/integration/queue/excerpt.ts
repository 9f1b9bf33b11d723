/** The part of a red run's output that is worth an agent's attention: the failures, and then the end. */

const WHOLE = 6000;
const FOR_FAILURES = 5000;
const FOR_THE_END = 2000;
const LINES_AFTER = 20;
const LONGEST_LINE = 400;

/** How test runners mark a failed test. */
const FAILED_TEST =
  /^\s*(not ok\b|[✖✗✕×]|● |--- FAIL|\(fail\)|FAIL(ED)?\b|ERROR\b|_{3,} .* _{3,}$|panic:|\d+\) \S)|\.\.\. (FAILED|FAIL|ERROR)$|panicked at/;
/** How compilers and programs report an error. A passing test may print the same, so these come second. */
const ERROR = /\berror( TS\d+|\[\w+\])?:|Error\b.*:|^Traceback|^E {2,}|\*\*\* /;
const PASSED_TEST = /^\s*(ok\b|[✓✔]|\(pass\)|--- PASS|PASS\b|# Subtest:)|PASSED/;

function linesAround(lines: readonly string[], pattern: RegExp): number[] {
  return lines.flatMap((line, at) => {
    if (!pattern.test(line) || PASSED_TEST.test(line)) return [];
    const following = lines.slice(at + 1, at + 1 + LINES_AFTER);
    const nextTest = following.findIndex((each) => PASSED_TEST.test(each));
    // Go prints a test's messages before its verdict.
    const from = Math.max(0, at - (line.includes("--- FAIL") ? 4 : 1));
    return Array.from(
      { length: at - from + 1 + (nextTest < 0 ? following.length : nextTest) },
      (_, index) => from + index,
    );
  });
}

/** As opposed to a failure to build, to find any test, or to cover enough of the code. */
export function showsFailedTest(output: string): boolean {
  const lines = output.split("\n");
  return (
    !/\[(build|setup) failed\]/.test(output) && lines.some((line) => FAILED_TEST.test(line) && !/coverage/i.test(line))
  );
}

export function excerptOf(output: string): string {
  const text = Bun.stripANSI(output).trimEnd();
  if (text.length <= WHOLE) return text;
  const lines = text.slice(0, -FOR_THE_END).split("\n");
  const chosen = new Set<number>();
  let room = FOR_FAILURES;
  for (const at of new Set([...linesAround(lines, FAILED_TEST), ...linesAround(lines, ERROR)])) {
    room -= Math.min(lines[at]?.length ?? 0, LONGEST_LINE) + 1;
    if (room < 0) break;
    chosen.add(at);
  }
  if (chosen.size === 0) return `…${text.slice(-WHOLE)}`;
  const failures = [...chosen]
    .sort((a, b) => a - b)
    .map((at) => `${chosen.has(at - 1) ? "" : "…\n"}${lines[at]?.slice(0, LONGEST_LINE)}`);
  return `${failures.join("\n")}\n…${text.slice(-FOR_THE_END)}`;
}
