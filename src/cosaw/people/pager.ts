import { type Environment, page } from "../../host/program.ts";

const NO_SUCH_COMMAND = 127;

/** On a terminal the text goes through the person's pager. Otherwise it is returned, to be printed. */
export async function paged(text: string, env: Environment): Promise<string | undefined> {
  const pager = env.PAGER ?? Bun.which("less", { PATH: env.PATH });
  if (!process.stdout.isTTY || !pager) return text;
  // As git has it: less shows colours, and leaves at once if the text fits.
  return (await page(pager, `${text}\n`, { LESS: "FRX", ...env })) === NO_SUCH_COMMAND ? text : undefined;
}
