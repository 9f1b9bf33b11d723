import { existsSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readText } from "../../../host/files.ts";
import type { Proposal } from "./propose.ts";
import { OWN_VENV } from "./python-environment.ts";

/** Each proposal installs the worktree into a venv inside it, so that no test can import the user's checkout. */

interface Pyproject {
  project?: { "optional-dependencies"?: object };
  "build-system"?: object;
  "dependency-groups"?: object;
  tool?: { poetry?: { group?: object; extras?: object } };
}

const PYTHON = `${OWN_VENV}/bin/python`;
const PYTEST = [PYTHON, "-m", "pytest"];
/** In order of preference: `dev` often holds much that tests do not need. */
const TEST_NAMES = ["test", "tests", "testing", "dev"];
const TEST_REQUIREMENTS = TEST_NAMES.flatMap((name) => [
  `requirements-${name}.txt`,
  `requirements_${name}.txt`,
  `${name}-requirements.txt`,
  `requirements/${name}.txt`,
  `${name}/requirements.txt`,
]);

function readPyproject(root: string): Pyproject {
  try {
    return Bun.TOML.parse(readText(join(root, "pyproject.toml")) ?? "");
  } catch {
    // The installer will say what is wrong with it.
    return {};
  }
}

function testNameIn(table: object | undefined): string | undefined {
  return TEST_NAMES.find((name) => table && name in table);
}

function testExtra(root: string, { project, tool }: Pyproject): string | undefined {
  const setuptools = ["setup.cfg", "setup.py"].map((file) => readText(join(root, file))?.split("extras_require")[1]);
  const isDeclared = (name: string): boolean =>
    new RegExp(`^${name}\\s*=|["']${name}["']\\s*:`, "m").test(setuptools.join("\n"));
  return testNameIn(project?.["optional-dependencies"] ?? tool?.poetry?.extras) ?? TEST_NAMES.find(isDeclared);
}

function option(flag: string, value: string | undefined): string[] {
  return value ? [flag, value] : [];
}

function locksPytest(root: string, lockfile: string): boolean {
  return /^name = "pytest"$/m.test(readText(join(root, lockfile)) ?? "");
}

export function proposeUv(root: string): Proposal {
  const pyproject = readPyproject(root);
  const group = testNameIn(pyproject["dependency-groups"]);
  const wanted = [...option("--extra", testExtra(root, pyproject)), ...option("--group", group)];
  const borrowed = locksPytest(root, "uv.lock") ? [] : ["--with", "pytest"];
  // As a module: `uv run pytest` falls back to any pytest on PATH, with that one's packages.
  return {
    setup: ["uv", "sync", "--frozen", ...wanted],
    gate: ["uv", "run", "--frozen", ...borrowed, "python", "-m", "pytest"],
  };
}

export function proposePoetry(root: string): Proposal {
  const pyproject = readPyproject(root);
  const group = testNameIn(pyproject.tool?.poetry?.group);
  const wanted = [...option("--extras", testExtra(root, pyproject)), ...option("--with", group)];
  // Poetry would otherwise install into whatever environment is active, or into one that outlives the worktree.
  const inProject = ["env", "-u", "VIRTUAL_ENV", "-u", "CONDA_PREFIX", "POETRY_VIRTUALENVS_IN_PROJECT=true"];
  const install = [...inProject, "poetry", "install", ...wanted];
  const setup = locksPytest(root, "poetry.lock") ? install : [install, [PYTHON, "-m", "pip", "install", "pytest"]];
  return { setup, gate: PYTEST };
}

export function proposePip(root: string): Proposal {
  const has = (file: string): boolean => existsSync(join(root, file));
  const pyproject = readPyproject(root);
  const extra = testExtra(root, pyproject);
  const group = testNameIn(pyproject["dependency-groups"]);
  const isPackage = has("setup.py") || pyproject.project !== undefined || pyproject["build-system"] !== undefined;
  const wanted = [
    ...(isPackage ? ["-e", extra ? `.[${extra}]` : "."] : []),
    ...option("--group", group),
    ...option("-r", ["requirements.txt"].find(has)),
    ...option("-r", TEST_REQUIREMENTS.find(has)),
  ];
  const install = [PYTHON, "-m", "pip", "install"];
  const isIgnored = /^\/?\.venv\/?\s*$/m.test(readText(join(root, ".gitignore")) ?? "");
  const setup = [
    ["python3", "-m", "venv", OWN_VENV],
    ...(isIgnored ? [] : [["sh", "-c", `echo '*' > ${OWN_VENV}/.gitignore`]]),
    // The first pip that knows dependency groups.
    ...(group ? [[...install, "pip>=25.1"]] : []),
    [...install, ...wanted, "pytest"],
  ];
  return { setup, gate: PYTEST };
}

/** For files that a repo may have without being a Python project with tests. */
export function proposePipIfTested(root: string): Proposal {
  const names = ["", "test", "tests"].flatMap((folder) => listFolder(join(root, folder)));
  return names.some((name) => /^(test_.*|.*_test|conftest)\.py$/.test(name)) ? proposePip(root) : {};
}
