import { expect, test } from "bun:test";
import { DEFAULT_CONFIG, describeCommands, overlay } from "../../src/engine/model/config.ts";
import { formatForRepo } from "../../src/engine/store/config/json-style.ts";
import { proposeCommands } from "../../src/engine/store/config/propose.ts";
import { writeFiles } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";

function folderWith(files) {
  const folder = scratchFolder("project");
  writeFiles(folder, files);
  return folder;
}

const VENV = "python3 -m venv .venv && ";
const PIP = ".venv/bin/python -m pip install";
const PYTEST = ".venv/bin/python -m pytest";
const LOCKED = '[[package]]\nname = "pytest"\n';

test.each([
  [
    "extras",
    { "pyproject.toml": "[project.optional-dependencies]\ndev = []\ntests = []\n" },
    `${VENV}${PIP} -e '.[tests]' pytest && ${PYTEST}`,
  ],
  [
    "dependency groups",
    { "pyproject.toml": '[project]\nname = "a"\n[dependency-groups]\ntest = []\n' },
    `${VENV}${PIP} 'pip>=25.1' && ${PIP} -e . --group test pytest && ${PYTEST}`,
  ],
  [
    "setup.py alone",
    { "setup.py": 'setup(extras_require={"testing": []})', "tests/test_a.py": "" },
    `${VENV}${PIP} -e '.[testing]' pytest && ${PYTEST}`,
  ],
  [
    "requirements and no package",
    { "pyproject.toml": "[tool.ruff]\n", "requirements.txt": "", "requirements/dev.txt": "" },
    `${VENV}${PIP} -r requirements.txt -r requirements/dev.txt pytest && ${PYTEST}`,
  ],
  ["requirements and no tests", { "requirements.txt": "", Makefile: "check:\n" }, "make check"],
  [
    "uv",
    { "uv.lock": LOCKED, "pyproject.toml": "[project.optional-dependencies]\ntest = []\n" },
    "uv sync --frozen --extra test && uv run --frozen python -m pytest",
  ],
  ["uv and no pytest", { "uv.lock": "" }, "uv sync --frozen && uv run --frozen --with pytest python -m pytest"],
  [
    "Poetry",
    { "poetry.lock": LOCKED, "pyproject.toml": "[tool.poetry.group.test.dependencies]\n" },
    `env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --with test && ${PYTEST}`,
  ],
])("a Python project with %s", (_, files, commands) => {
  const { setup, gate } = overlay(DEFAULT_CONFIG, proposeCommands(folderWith({ ".gitignore": ".venv/\n", ...files })));
  expect(describeCommands([...setup, ...gate])).toBe(commands);
});

test("a venv that the repo does not ignore is made to ignore itself", () => {
  expect(proposeCommands(folderWith({ "pytest.ini": "" })).setup[1].join(" ")).toEndWith("> .venv/.gitignore");
});

test("JSON for the repo is laid out as its formatter would", () => {
  const [short, long] = ["x".repeat(65), "x".repeat(66)];
  expect(
    formatForRepo(folderWith({}), {
      gate: [short],
      next: [long],
      none: undefined,
      list: [
        ["a", "b"],
        ["c", "d"],
      ],
    }),
  ).toBe(
    `{\n  "gate": ["${short}"],\n  "next": [\n    "${long}"\n  ],\n  "list": [\n    ["a", "b"],\n    ["c", "d"]\n  ]\n}\n`,
  );
  const tabbed = folderWith({ "package.json": '{\n\t"prettier": { "printWidth": 120 }\n}\n' });
  expect(formatForRepo(tabbed, { gate: [long, "y"] })).toBe(`{\n\t"gate": ["${long}", "y"]\n}\n`);
  const spreadOut = '{\n  "args": [\n    "a"\n  ]\n}\n';
  expect(formatForRepo(tabbed, { args: ["a"] }, spreadOut)).toBe(spreadOut);
});

test("a package's own checking scripts join the gate, unless they change files or the tests run them already", () => {
  const scripts = {
    test: "npm run typecheck && vitest",
    typecheck: "tsc",
    lint: "prettier --check .",
    "format:check": "biome check --write",
  };
  const root = folderWith({ "pnpm-lock.yaml": "", "package.json": JSON.stringify({ scripts }) });
  expect(proposeCommands(root).gate).toEqual([
    ["pnpm", "run", "lint"],
    ["pnpm", "test"],
  ]);
});
