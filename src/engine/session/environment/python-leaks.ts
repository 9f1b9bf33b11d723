import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { run } from "../../../host/program.ts";
import type { Caution } from "../../contract/caution.ts";
import { describeCommands } from "../../model/config.ts";
import { editableInstallOf } from "../../store/config/python-environment.ts";
import { FALSE_PASS, type Surroundings } from "./leaks.ts";

const PROJECT_FILES = ["pyproject.toml", "setup.py", "setup.cfg"];
const MAKES_ITS_OWN = /\b(venv|virtualenv|uv|poetry|pdm|hatch|pipenv|tox|nox)\b/;
const INSTALLS_PROJECT = /\bpip3? install\b[^&;]* (-e|--editable|\.)(\s|\[|$)|setup\.py develop/;
const PRINT_PACKAGE_FOLDERS = "import site; print('\\n'.join(site.getsitepackages() + [site.getusersitepackages()]))";
const ASK_MS = 10_000;
const REMEDY =
  "Give each worktree its own environment: have setup run python3 -m venv .venv and install into that, as cosaw-mcp init proposes.";

/** A program such as pytest runs on the Python that is installed beside it. */
function interpretersOf({ config, env }: Surroundings): string[] {
  const find = (name: string): string[] => [Bun.which(name, { PATH: env.PATH, cwd: "/" }) ?? []].flat();
  const interpreters = [...config.gate, ...config.task_gate].flatMap(([name = ""]) => {
    const isPython = /^python[\d.]*$/.test(basename(name));
    const [program] = find(name);
    if (isPython) return program ?? [];
    const isTool = program !== undefined && /^(pytest|py\.test|coverage|mypy)$/.test(basename(name));
    return isTool && existsSync(join(dirname(program), "python3"))
      ? join(dirname(program), "python3")
      : find("python3");
  });
  return [...new Set(interpreters)];
}

/** Where the worktrees have no environment of their own, what the shared one makes them import. */
export async function findPythonLeaks(surroundings: Surroundings): Promise<Caution[]> {
  const { git, config, checkouts, env } = surroundings;
  if (!PROJECT_FILES.some((file) => existsSync(join(git.folder, file)))) return [];
  const named = [...config.setup, ...config.gate].filter(([program = ""]) => !program.startsWith("/"));
  if (MAKES_ITS_OWN.test(describeCommands(named))) return [];
  if (config.setup.some((command) => INSTALLS_PROJECT.test(command.join(" ")))) {
    const detail = "Setup installs each worktree into a Python that they all share, so a gate may test another's code.";
    return [{ detail, remedy: REMEDY }];
  }
  for (const python of interpretersOf(surroundings)) {
    // In the checkout, since pyenv picks its version by the folder.
    const { stdout } = await run([python, "-c", PRINT_PACKAGE_FOLDERS], { cwd: git.folder, env, timeoutMs: ASK_MS });
    const folders = stdout.split("\n").filter(Boolean);
    const note = checkouts.map((checkout) => editableInstallOf(checkout, folders)).find(Boolean);
    if (note) {
      return [
        { detail: `${python} has an editable install of your checkout (${note}), ${FALSE_PASS}`, remedy: REMEDY },
      ];
    }
  }
  return [];
}
