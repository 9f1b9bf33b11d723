import { expect, test } from "bun:test";
import { join } from "node:path";
import { run } from "../../src/host/program.ts";

const notes = (words, input?) => run([process.execPath, join(import.meta.dir, "notes.ts"), ...words], { input });

test.concurrent("a result is JSON on standard output, and - reads standard input byte for byte", async () => {
  const text = `\ufeffé\r\n${"x".repeat(500_000)}\n`;
  const { code, stdout, stderr } = await notes(["note-add", "a", "-"], text);
  expect([code, JSON.parse(stdout), stderr]).toEqual([0, { title: "a", text }, ""]);
});

test.concurrent("standard input past its limit is refused", async () => {
  const { code, stderr } = await notes(["note-add", "a", "-"], "x".repeat(8 * 2 ** 20 + 1));
  expect([code, stderr]).toEqual([1, "Standard input is over 8 MiB. Nothing was changed.\n"]);
});

test.concurrent.each([
  [["note-ad"], 'There is no command "note-ad". Did you mean "note-add"?'],
  [["deploy"], 'There is no command "deploy". List the commands with: notes --help'],
  [["--json-errors", "note-add"], '{"code":"invalid","message":"Invalid input: title is required."}'],
])("%j fails on standard error alone", async (words, message) => {
  expect(await notes(words)).toMatchObject({ code: 1, stdout: "", stderr: `${message}\n` });
});

test.concurrent("a failure that has a result prints both", async () => {
  const { code, stdout, stderr } = await notes(["note-add", "badly"]);
  expect([code, JSON.parse(stdout), stderr]).toEqual([1, { saved: false }, "The disk is full.\n"]);
});

test.concurrent.each([[["note-add", "a", "--help"]], [["help", "note-add"]], [["note-add", "-h"]]])(
  "%j gives the command's help",
  async (words) => {
    const { stdout } = await notes(words);
    expect(stdout).toStartWith(
      "Usage: notes note-add <title> <text> [<parent>] [<pinned>] [--max-lines <max_lines>] [--sizes <a,b>] " +
        "[--no-sync] [--colour <red|green>] [--folder <folder_id>]\n",
    );
    expect(stdout).toEndWith('Example:\n  notes note-add milk "Two litres"\n');
  },
);

test.concurrent("after --, --help is text", async () => {
  expect(JSON.parse((await notes(["note-add", "--", "a", "--help"])).stdout).text).toBe("--help");
});
