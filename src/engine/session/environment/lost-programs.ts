import type { Environment } from "../../../host/program.ts";
import type { Caution } from "../../contract/caution.ts";
import { placeOf } from "./environment.ts";
import type { Surroundings } from "./leaks.ts";

/** The programs that the person's own PATH finds in, or by way of, their checkout, and that a worktree's will not. */
export async function findLostPrograms(surroundings: Surroundings, theirs: Environment): Promise<Caution[]> {
  const { git, base, config, checkouts, env } = surroundings;
  // Setup may well install what comes after its first command.
  const commands = config.setup.length > 0 ? config.setup.slice(0, 1) : [...config.gate, ...config.task_gate];
  const names = new Set(commands.map(([name = ""]) => name).filter((name) => !name.includes("/")));
  const cautions: Caution[] = [];
  for (const name of names) {
    const [before, after] = [theirs, env].map(({ PATH }) => Bun.which(name, { PATH }));
    if (!before || before === after || (after && config.setup.length > 0)) continue;
    const place = placeOf(before, checkouts);
    if (place && (await git.ask(["cat-file", "-e", `${base}:${place}`])) !== undefined) continue;
    const outcome = after ? `they will run ${after} instead` : `they will have no ${name}`;
    cautions.push({
      detail: `Your ${name} is ${before}, which belongs to your checkout. Worktrees do not use it, so ${outcome}.`,
      remedy: "Have setup in .cosaw/config.json install it in each worktree, or install it outside the checkout.",
    });
  }
  return cautions;
}
