import { basename } from "node:path";

/** What a file is for, as far as its name tells. */

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

const TEST = anyOf(
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|__mocks__|e2e|testdata|fixtures?|golden)\//,
  /[._-](test|spec)s?\.[^/]+$|(^|\/)(test[_-][^/]+|tests?\.[a-z]+)$|[a-z]Tests?\.[a-z]+$|\.(snap|golden|bats|feature)$/,
);

/** Runners and linters read these without being told to. */
const RUNNER_CONFIG = anyOf(
  /^(jest|vitest|vite|playwright|cypress|ava|karma|babel|eslint|prettier)\.(config|conf|workspace|setup)\.[a-z]+$/,
  /^\.(mocharc|nycrc|c8rc|taprc|babelrc|eslintrc|prettierrc|golangci|rubocop)(\.[a-z]+)?$/,
  /^(\.eslintignore|\.prettierignore|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|biome\.jsonc?|tsconfig[\w.-]*\.json|turbo\.json)$/,
  /^(conftest\.py|noxfile\.py|\.?pytest\.(ini|toml)|tox\.ini|\.coveragerc|\.flake8|\.?ruff\.toml|\.?mypy\.ini)$/,
  /^((site|user)customize\.py|.+\.pth|\.rspec|Rakefile|phpunit\.xml(\.dist)?|go\.work)$/,
);

/** A new file here takes the place of the runner itself, or of its settings. */
const SHADOWS_A_RUNNER = /^((_?pytest|unittest)(\.py$|\/)|\.cargo\/config)|(^|\/)node_modules\//;

/** These mix what decides the gate with what any change may need, such as dependencies. */
const MANIFEST = /^(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|(GNUm|M|m)akefile|.+\.mk)$/;

export function isTest(path: string): boolean {
  return TEST.test(path);
}

export function isTestData(path: string): boolean {
  return /(^|\/)(__snapshots__|testdata|fixtures?|golden)\/|\.(snap|golden|json|ya?ml|txt|csv|md|out)$/.test(path);
}

export function isLockfile(path: string): boolean {
  return /(\.lockb?|lock\.(json|ya?ml)|(^|\/)(go\.sum|npm-shrinkwrap\.json))$/.test(path);
}

export function isRunnerConfig(path: string): boolean {
  return RUNNER_CONFIG.test(basename(path)) || SHADOWS_A_RUNNER.test(path);
}

/** Among tests, one that runs the others. */
export function isRunnerScript(path: string): boolean {
  return /\b(run|all|ci)\b/.test(basename(path));
}

export function isMixedManifest(path: string): boolean {
  return MANIFEST.test(basename(path));
}

export function isScript(path: string): boolean {
  return /\.(sh|bash|zsh|mk|[cm]?[jt]s|py|rb|pl)$/.test(path);
}

/** As opposed to a program that is under test, which a gate may call just the same. */
export function looksLikeHarness(path: string): boolean {
  return /(^|[/._-])(tests?|checks?|ci|gate|lint|verify|suite|runner|harness|assert|expected|accept(ance)?)([/._-]|$)/i.test(
    path,
  );
}

/** With these, a new test file can keep the others from running, change the code for them, or end the run as a pass. */
const SILENCER = anyOf(
  /\bTestMain\b|\.only\b|\bonly: *true|\bf(it|describe)\(/,
  /\b(os\.Exit|process\.(exit|exitCode|on)|os\._exit|sys\.exit|pytest\.exit|atexit)\b|\bexit 0\b/,
  /sys\.modules|\bfunc init\(|\bsetattr\(|\)\.start\(\)|(^|\n)\w+(\.\w+)+ *= /,
);

export function canSilenceOtherTests(text: string): boolean {
  return SILENCER.test(text);
}
