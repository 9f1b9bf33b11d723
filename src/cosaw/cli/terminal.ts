import { createInterface } from "node:readline/promises";

export function say(text: string): void {
  process.stderr.write(`${text}\n`);
}

async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return await terminal.question(question);
  } finally {
    terminal.close();
  }
}

export async function agrees(question: string): Promise<boolean> {
  return /^\s*(y|$)/i.test(await ask(`${question} [Y/n] `));
}

export async function awaitEnter(): Promise<void> {
  await ask("\nPress Enter to go back. ");
}
