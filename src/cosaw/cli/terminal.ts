import { createInterface } from "node:readline/promises";

export function say(text: string): void {
  process.stderr.write(`${text}\n`);
}

export async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^\s*(y|$)/i.test(await terminal.question(`${question} [Y/n] `));
  } finally {
    terminal.close();
  }
}
