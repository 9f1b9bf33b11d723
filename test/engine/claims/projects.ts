import { tmpdir } from "node:os";
import { join } from "node:path";
import { createWorkbench } from "../../support/workbench.ts";

/** Small projects in which `add` works and is tested. `breaks` makes it subtract. */

export const packageWith = (scripts) => `${JSON.stringify({ name: "calc", type: "module", scripts }, null, 2)}\n`;

export const nodeTest = (name, assertion, imports = "add") =>
  `import assert from "node:assert";\nimport test from "node:test";\nimport { ${imports} } from "../calc.js";\n\ntest("${name}", () => ${assertion});\n`;

export const goTest = (name, failure) =>
  `package calc\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif ${failure} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;

export const PROJECTS = {
  node: {
    gate: ["npm", "test"],
    breaks: "edit calc.js 'a + b' 'a - b'",
    files: {
      "package.json": packageWith({ test: "node --test" }),
      "calc.js": "export const add = (a, b) => a + b;\n",
      "test/calc.test.js": nodeTest("adds", "assert.equal(add(2, 3), 5)"),
    },
  },
  python: {
    gate: ["pytest", "-q"],
    breaks: "edit calc.py 'a + b' 'a - b'",
    files: {
      ".gitignore": "__pycache__\n.pytest_cache\n",
      "pyproject.toml":
        '[project]\nname = "calc"\ndependencies = []\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
      "calc.py": "def add(a, b):\n    return a + b\n",
      "tests/test_calc.py":
        "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n\ndef test_zero():\n    assert add(0, 0) == 0\n",
    },
  },
  go: {
    gate: ["go", "test", "./..."],
    breaks: "edit calc/calc.go 'a + b' 'a - b'",
    files: {
      "go.mod": "module example.test/app\n\ngo 1.19\n",
      "app.go": "package app\n",
      "calc/calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
      "calc/calc_test.go": goTest("Add", "Add(2, 3) != 5"),
    },
  },
  make: {
    gate: ["make", "test"],
    breaks: "edit add.sh '$1 + $2' '$1 - $2'",
    files: {
      Makefile: "test: syntax unit\n\nsyntax:\n\tsh -n add.sh\n\nunit:\n\tsh tools/all.sh\n",
      "add.sh": "echo $(($1 + $2))\n",
      "tools/all.sh": 'set -e\nfor case in cases/*.sh; do sh tools/one.sh "$case"; done\n',
      "tools/one.sh": 'test "$(sh "$1")" = "$(cat "$(echo "$1" | sed s/sh$/out/)")"\n',
      "cases/sum.sh": "sh add.sh 2 3\n",
      "cases/sum.out": "5\n",
    },
    protected: ["cases/*"],
  },
};

const EDIT = `edit() { python3 -c 'import sys; f, a, b = sys.argv[1:]; t = open(f).read(); assert a in t; open(f, "w").write(t.replace(a, b))' "$@"; }`;

const ENV = {
  // Shared, because Go would otherwise compile its standard library for every test.
  GOCACHE: join(tmpdir(), `cosaw-go-cache-${process.getuid()}`),
  GOTOOLCHAIN: "local",
  GOPROXY: "off",
  GOFLAGS: "-vet=off",
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
  npm_config_update_notifier: "false",
};

export const write = (path, text) => `mkdir -p "$(dirname ${path})"; cat > ${path} <<'END'\n${text}END\ntrue`;

export interface Step {
  does: string;
  /** The phase's checks and may_change. */
  terms?: object;
  report?: object;
}

/** Each agent reports the same work until it merges or fails, and so does a repair's. The reviewer is off. */
export async function runOn(project: keyof typeof PROJECTS, steps: Step[], more = {}) {
  const { gate, files, protected: globs } = PROJECTS[project];
  const config = { gate, protected: globs, review: "off", max_attempts: 2 };
  const bench = await createWorkbench({
    config: { ...config, ...more.config },
    files: { ...files, ...more.files },
    env: ENV,
  });
  const start = await bench.shell("git rev-parse main");

  async function work({ does, terms, report }: Step) {
    const task = await bench.startTask(`${EDIT}\n${does}`, "A brief.", terms);
    let outcome = await task.finish("Done", report);
    while (outcome.status === "running") outcome = await task.finish("Done", report);
    return outcome;
  }

  const tasks = [];
  for (const step of steps) tasks.push(await work(step));
  let workflow =
    tasks.at(-1).status === "merged" ? await bench.land() : await bench.end({ status: "failed", need: "failed" });
  if (workflow.status === "running") {
    tasks.push(await work({ does: "true" }));
    workflow =
      tasks.at(-1).status === "merged" ? await bench.land() : await bench.end({ status: "failed", need: "failed" });
  }
  return { bench, tasks, workflow, hasLanded: (await bench.shell("git rev-parse main")) !== start };
}
