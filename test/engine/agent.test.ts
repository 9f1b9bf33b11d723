import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { checkFilesystem } from "../../src/engine/commands/set-up/doctor.ts";
import { body, deliveryIn, leadIn, neutralise } from "../../src/engine/drivers/claude-code/envelope.ts";
import { parseResetTime } from "../../src/engine/drivers/claude-code/reset-time.ts";
import { explainExit, readScreen, scrapeContext } from "../../src/engine/drivers/claude-code/screen.ts";
import { transcripts } from "../../src/engine/drivers/claude-code/transcript.ts";
import { fold } from "../../src/engine/model/fold.ts";
import { freshSignals, hasFinished } from "../../src/engine/model/signals.ts";
import { appendLine } from "../../src/host/json-lines.ts";
import { scratchFolder } from "../support/scratch.ts";

const RULE = "─".repeat(40);
const composer = (line, footer = "", above = "") => `${above}\n${RULE}\n${line}\n${RULE}\n  status\n  ${footer}\n`;

describe("the screen", () => {
  test.each([
    ["an empty prompt", "\x1b[39m❯ \x1b[7m\n", ""],
    ["a dim placeholder", "\x1b[39m❯ \x1b[7mS\x1b[0;2m\x1b[39m\x1b[49mend a message\x1b[0m", ""],
    ["a grey suggestion", "❯ \x1b[38;5;2mrun the tests\x1b[39m", ""],
    ["a draft", "❯ half a thought\x1b[7m \x1b[0m", "half a thought"],
  ])("%s", (_, line, draft) => {
    expect(readScreen(composer(line))).toMatchObject({ kind: "composer", draft });
  });

  test("a dialog's words in the conversation, and any spinner, decide nothing", () => {
    const quoted = "Trust this repository?\nenter to confirm · esc to cancel\n✢ Reticulating… (3s)";
    expect(readScreen(composer("❯ ", "", quoted))).toMatchObject({ kind: "composer", working: false });
    expect(readScreen(composer("❯ ", "esc to interrupt"))).toMatchObject({ working: true });
  });

  test("a dialog that no release has shown yet is still a dialog, and shell mode is not a composer", () => {
    expect(readScreen(`${RULE}\n Try the new thing?\n ❯ Yes\n enter to confirm`)).toEqual({
      kind: "dialog",
      reason: 'Claude Code shows a dialog: "Try the new thing?".',
    });
    expect(readScreen(composer("! ls"))).toEqual({ kind: "unknown" });
  });

  test("onboarding and the bypass warning, which a wired agent cannot be made to show offline, have remedies", () => {
    expect(explainExit("Unable to connect to Anthropic services").remedy).toContain("Run claude once and log in");
    expect(readScreen("Choose the text style that looks best").reason).toContain("onboarding");
    expect(readScreen(`${RULE}\nWARNING: Claude Code running in Bypass Permissions mode`).reason).toContain(
      "--dangerously-skip-permissions",
    );
  });

  test("the context's size is scraped from the last place that shows it", () => {
    expect(scrapeContext("12k/200k tokens\n150.5k/1m tokens (15%)")).toEqual({
      tokens: 150_500,
      window: 1_000_000,
    });
    expect(scrapeContext("(13s · ↓ 25 tokens)")).toBeUndefined();
  });
});

test("the transcript gives the size of the main conversation's last response or compaction", () => {
  const path = join(scratchFolder(), "transcript.jsonl");
  const usage = { input_tokens: 10, cache_creation_input_tokens: 190, cache_read_input_tokens: 800 };
  appendLine(path, { type: "assistant", message: { usage } });
  appendLine(path, { type: "assistant", isSidechain: true, message: { usage: { input_tokens: 5 } } });
  expect(transcripts.contextTokens(path)).toBe(1000);
  appendLine(path, { type: "system", subtype: "compact_boundary", compactMetadata: { postTokens: 70 } });
  expect(transcripts.contextTokens(path)).toBe(70);
});

test.each([
  ["resets 11pm (UTC)", "2027-12-30T23:00:00.000Z"],
  ["resets 12am (Asia/Tokyo)", "2027-12-31T15:00:00.000Z"],
  ["resets Jan 2, 7:30pm (America/New_York)", "2028-01-03T00:30:00.000Z"],
  ["resets 3pm (Nowhere/Land)", undefined],
])("a usage limit that %s", (words, expected) => {
  const at = parseResetTime(`You've hit your limit · ${words}`, Date.parse("2027-12-30T20:00:00Z"));
  expect(at && new Date(at).toISOString()).toBe(expected);
});

describe("completion", () => {
  const stop = (message, background = 0) => ({ type: "stopped", message, background });
  const prompt = (automatic) => ({ type: "prompt", text: "", automatic });
  const DONE = "All done.\n===PHASE_COMPLETE===";
  test.each([
    ["the sentinel alone on a line", [stop(DONE)], true],
    ["the sentinel within a sentence", [stop("I will print ===PHASE_COMPLETE=== later.")], false],
    ["the sentinel with work in the background", [stop(DONE, 1)], false],
    ["that work ending quietly", [stop(DONE, 1), prompt(true), stop("It passed.")], true],
    ["new work after the sentinel", [stop(DONE, 1), prompt(true), { type: "tool" }, stop("Hm.")], false],
    ["a message after the sentinel", [stop(DONE), prompt(false), stop("Noted.")], false],
  ])("%s", (_, events, finished) => {
    const signals = freshSignals();
    for (const event of events) fold(signals, event, 0);
    expect(hasFinished(signals)).toBe(finished);
  });
});

test("no text can put a control byte in a paste, and only one whole copy of a delivery is intact", () => {
  const hostile = fc.string({
    unit: fc.oneof(
      fc.string({ unit: "binary", maxLength: 1 }),
      fc.constantFrom("\x1b", "[201~", "[0m", "\r", "\x9b", "\u200b"),
    ),
  });
  const property = fc.property(hostile, (text) => {
    expect(neutralise(text)).not.toMatch(/[^\P{Cc}\t\n]/u);
    const [opening, rest] = [leadIn("0123abcd", "brief", "/file"), body("0123abcd", text)];
    expect(
      [opening + rest, opening, opening + rest + opening + rest].map((prompt) => deliveryIn(prompt).intact),
    ).toEqual([true, false, false]);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test("doctor calls NFS unsafe for flock", () => {
  expect(checkFilesystem("/mnt/repo", 0x6969)).toMatchObject({
    status: "problem",
    detail: expect.stringContaining("NFS"),
  });
});
