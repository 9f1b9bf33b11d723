import { basename } from "node:path";

/** A manifest as the work has it, but with the base's say on what the gate runs. So a new dependency stays. */

type Table = Record<string, unknown>;

const PACKAGE_KEYS = "scripts config wireit jest mocha ava tap vitest c8 nyc eslintConfig eslintIgnore prettier".split(
  " ",
);
const PYPROJECT_KEYS = [
  ..."pytest coverage tox nox ruff mypy pyright black flake8 poe taskipy hatch.envs pdm.scripts"
    .split(" ")
    .map((tool) => `tool.${tool}`),
  "project.entry-points.pytest11",
];
const CARGO_KEYS =
  "test package.autotests lib.test lib.doctest lib.harness workspace.default-members workspace.exclude".split(" ");
const RUNNER_SECTION = /^\[(tool:pytest|pytest|tox:.*|testenv.*|coverage:.*|flake8|mypy.*)\]/;
/** A source file, an object or a library. */
const BUILD_INPUT = /^(-l\w+|[\w./-]+\.(c|cc|cpp|cxx|h|hpp|o|a|s|go|rs):?|\\)$/;

function withKeyOf(work: unknown, base: unknown, [key = "", ...deeper]: string[]): unknown {
  const [own, theirs] = [work, base].map((table) => (table as Table | undefined)?.[key]);
  const value = deeper.length > 0 ? withKeyOf(own, theirs, deeper) : theirs;
  if (value === own) return work;
  const { [key]: _, ...others } = (work ?? {}) as Table;
  return value === undefined ? others : { ...(work as Table), [key]: value };
}

function withKeysOf(work: string, base: string, keys: readonly string[], format: Format): string {
  const [own, theirs] = [format.parse(work), base ? format.parse(base) : {}];
  const mixed = keys.reduce((table, key) => withKeyOf(table, theirs, key.split(".")), own);
  if (Bun.deepEquals(mixed, own)) return work;
  return Bun.deepEquals(mixed, theirs) ? base : format.write(mixed, work);
}

interface Format {
  parse(text: string): unknown;
  write(value: unknown, like: string): string;
}

const JSON_FORMAT: Format = {
  parse: (text) => JSON.parse(text),
  write: (value, like) => `${JSON.stringify(value, null, like.match(/^[ \t]+/m)?.[0])}\n`,
};
const TOML_FORMAT: Format = {
  parse: (text) => Bun.TOML.parse(text),
  write: (value) => Bun.TOML.stringify(value) ?? "",
};

function withSectionsOf(work: string, base: string): string {
  const sections = (text: string, wanted: boolean): string[] =>
    text.split(/^(?=\[)/m).filter((section) => RUNNER_SECTION.test(section) === wanted);
  const [own, theirs] = [sections(work, true), sections(base, true)];
  return own.join("").trim() === theirs.join("").trim() ? work : [...sections(work, false), ...theirs].join("\n");
}

/** Whether all that the work did to a makefile is to name more things to build with. */
function onlyAddsInputs(work: string, base: string): boolean {
  const wanted = base.split(/\s+/).filter(Boolean);
  const added: string[] = [];
  for (const word of work.split(/\s+/).filter(Boolean)) {
    if (word === wanted[0]) wanted.shift();
    else added.push(word);
  }
  const indents = (text: string): number => text.match(/^\t/gm)?.length ?? 0;
  return wanted.length === 0 && indents(work) === indents(base) && added.every((word) => BUILD_INPUT.test(word));
}

/** `base` is empty for a file that the work added. */
export function judgedAsBase(path: string, work: string, base: string): string {
  try {
    switch (basename(path)) {
      case "package.json":
        // A new package, or one that had only npm's placeholder, had no tests to weaken.
        return base === "" || base.includes("no test specified")
          ? work
          : withKeysOf(work, base, PACKAGE_KEYS, JSON_FORMAT);
      case "pyproject.toml":
        return withKeysOf(work, base, PYPROJECT_KEYS, TOML_FORMAT);
      case "Cargo.toml":
        return withKeysOf(work, base, CARGO_KEYS, TOML_FORMAT);
      case "setup.cfg":
        return withSectionsOf(work, base);
      default:
        return base === "" || onlyAddsInputs(work, base) ? work : base;
    }
  } catch {
    // One that does not parse cannot be taken apart, so the base's stands whole.
    return base;
  }
}
