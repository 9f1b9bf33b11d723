import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { readText } from "../../../host/files.ts";
import type { Commands } from "../../model/config.ts";
import { readEditedJson } from "./edited-json.ts";
import { proposePip, proposePipIfTested, proposePoetry, proposeUv } from "./propose-python.ts";

export interface Proposal {
  setup?: string[] | Commands;
  gate?: string[] | Commands;
}

/** In order of preference: the first file found names the toolchain. */
const TOOLCHAINS: [file: string, proposal: Proposal | ((root: string) => Proposal)][] = [
  ["bun.lock", { setup: ["bun", "install", "--frozen-lockfile"], gate: ["bun", "run", "test"] }],
  ["bun.lockb", { setup: ["bun", "install", "--frozen-lockfile"], gate: ["bun", "run", "test"] }],
  ["pnpm-lock.yaml", { setup: ["pnpm", "install", "--frozen-lockfile"], gate: ["pnpm", "test"] }],
  ["yarn.lock", { setup: ["yarn", "install"], gate: ["yarn", "test"] }],
  ["package-lock.json", { setup: ["npm", "ci"], gate: ["npm", "test"] }],
  ["package.json", { setup: ["npm", "install", "--no-package-lock"], gate: ["npm", "test"] }],
  ["Cargo.toml", { gate: ["cargo", "test"] }],
  ["go.mod", { setup: ["go", "mod", "download"], gate: ["go", "test", "./..."] }],
  ["uv.lock", proposeUv],
  ["poetry.lock", proposePoetry],
  ["pyproject.toml", proposePip],
  ["pytest.ini", proposePip],
  ["Gemfile", { setup: ["bundle", "install"], gate: ["bundle", "exec", "rake"] }],
  ["gradlew", { gate: ["./gradlew", "check"] }],
  ["pom.xml", { gate: ["mvn", "--batch-mode", "verify"] }],
  ["mix.exs", { setup: ["mix", "deps.get"], gate: ["mix", "test"] }],
  ["setup.py", proposePipIfTested],
  ["requirements.txt", proposePipIfTested],
];

const OTHER_MANIFESTS =
  /\.lock$|^go\.(sum|work)$|^setup\.cfg$|^Pipfile$|requirements.*\.txt$|^build\.gradle(\.kts)?$|^\.gitmodules$/;
const NODE_CLIENTS = ["bun", "pnpm", "yarn", "npm"];

/** A change to such a file can change what setup installs. */
export function isManifest(path: string): boolean {
  const name = basename(path);
  return OTHER_MANIFESTS.test(name) || TOOLCHAINS.some(([file]) => file === name);
}

/** Scripts that a project's own CI is likely to run beside its tests. */
const CHECKING_SCRIPTS = ["lint", "format:check", "typecheck"];
const CHANGES_FILES = /--(fix|write)\b/;

function withScripts(root: string, proposal: Proposal): Proposal {
  const [client = ""] = proposal.gate?.flat() ?? [];
  if (!NODE_CLIENTS.includes(client)) return proposal;
  const manifest = readEditedJson(join(root, "package.json")) as { scripts?: Record<string, string> } | undefined;
  const { test = "", pretest = "", ...scripts } = manifest?.scripts ?? {};
  if (!test || test.includes("no test specified")) {
    return { setup: proposal.setup, gate: client === "bun" ? ["bun", "test"] : undefined };
  }
  const checks = CHECKING_SCRIPTS.filter(
    (name) => scripts[name] && !CHANGES_FILES.test(scripts[name]) && !`${pretest} ${test}`.includes(name),
  );
  if (checks.length === 0) return proposal;
  return { ...proposal, gate: [...checks.map((name) => [client, "run", name]), proposal.gate?.flat() ?? []] };
}

/** A setup and a gate, guessed from the repo's lockfiles and manifests. */
export function proposeCommands(root: string): Proposal {
  const found = TOOLCHAINS.filter(([file]) => existsSync(join(root, file))).map(([, each]) =>
    typeof each === "function" ? each(root) : withScripts(root, each),
  );
  const chosen = found.find(({ gate }) => gate) ?? found[0];
  const target = readText(join(root, "Makefile"))?.match(/^(check|test)\s*:/m)?.[1];
  return { setup: chosen?.setup, gate: chosen?.gate ?? (target ? ["make", target] : undefined) };
}
