import { clearLine, createInterface, cursorTo, type Interface } from "node:readline";
import { styleText } from "node:util";
import type { Step } from "../relay/link.ts";

const MOST_LINES = 12;

const LOOKS = {
  prompt: ["❯", "yellow"],
  message: ["❯", "yellow"],
  words: ["●", "reset"],
  command: ["$", "cyan"],
  edit: ["±", "green"],
  tool: ["◆", "blue"],
  result: [" ", "dim"],
} as const;

/** An agent's words must not steer the terminal. */
function harmless(text: string): string {
  return Bun.stripANSI(text).replace(/[^\P{Cc}\t\n]/gu, " ");
}

/** The conversation of an agent that has no interface of its own, with a line on which a person can type. */
export class Pane {
  private readonly input: Interface;
  private answer?: (index: number | undefined) => void;

  constructor({ submit, interrupt }: { submit(text: string): void; interrupt(): void }) {
    this.input = createInterface({ input: process.stdin, output: process.stdout, prompt: "❯ ", escapeCodeTimeout: 50 });
    this.input.on("SIGINT", interrupt).on("line", (line) => {
      if (line.trim()) {
        submit(line);
        this.answer?.(undefined);
      }
      this.input.prompt();
    });
    process.stdin.on("keypress", (_, { name = "" }: { name?: string }) => {
      if (name === "escape") return this.answer ? this.answer(undefined) : interrupt();
      if (/^\d$/.test(name) && this.input.line === name) this.answer?.(Number(name) - 1);
    });
  }

  /** Not before the agent is ready, or this would be taken for its last words. */
  greet(title: string): void {
    this.print(styleText("dim", `${title}. Type a message and press Enter. Escape interrupts a turn.`));
  }

  private print(text: string): void {
    clearLine(process.stdout, 0);
    cursorTo(process.stdout, 0);
    process.stdout.write(`${text}\n`);
    this.input.prompt(true);
  }

  show({ kind, text, status }: Step): void {
    const [sign, colour] = LOOKS[kind];
    const lines = harmless(text).trim().split("\n");
    const shown =
      kind === "words" || lines.length <= MOST_LINES
        ? lines
        : [...lines.slice(0, MOST_LINES), `… ${lines.length - MOST_LINES} more lines`];
    this.print(
      styleText(status === "failed" ? "red" : colour, `${kind === "result" ? "" : "\n"}${sign} ${shown.join("\n  ")}`),
    );
  }

  /** Resolves to the index of the option. Only its number, alone on the line, chooses one: Enter may end a message. */
  choose(question: string, options: readonly string[]): Promise<number | undefined> {
    const list = options.map((option, index) => `  ${index + 1}. ${option}`);
    const help = "Press a number. Escape refuses, and so does a message, which is passed on.";
    this.print(styleText("bold", harmless(["", question, ...list, help].join("\n"))));
    return new Promise((resolve) => {
      this.answer = (index) => {
        if (index !== undefined && !options[index]) return;
        if (index !== undefined) this.input.write(null, { ctrl: true, name: "u" });
        this.answer = undefined;
        this.print(harmless(`→ ${options[index ?? -1] ?? "Refused"}`));
        resolve(index);
      };
    });
  }
}
