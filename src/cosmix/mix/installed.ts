import { delimiter, isAbsolute, join, resolve } from "node:path";
import { type Environment, run } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";

export interface InstalledMix {
  path: string;
  /** Its own version line, such as `mix 0.108.0`. */
  version: string;
}

const VARIABLE = "COSMIX_MIX_BIN";
const USUAL_PATH = "/opt/cosmix/bin/mix";
/** Elixir's tool of the same name begins with Erlang's banner, and then writes `Mix 1.…`. */
const VERSION_LINE = /^mix \d+\.\d+\.\d+\S*/;
const PROBE_TIMEOUT_MS = 5000;

async function verify(path: string, env: Environment): Promise<InstalledMix | undefined> {
  // From the root, so that Elixir's finds no project to load.
  const probe = run([path, "--version"], { env, cwd: "/", timeoutMs: PROBE_TIMEOUT_MS });
  const result = await probe.catch(() => undefined);
  const version = result?.code === 0 && VERSION_LINE.exec(result.stdout)?.[0];
  return version ? { path, version } : undefined;
}

async function verifyChosen(setting: string, env: Environment): Promise<InstalledMix> {
  const found = await verify(resolve(Bun.which(setting, { PATH: env.PATH }) ?? setting), env);
  if (found) return found;
  throw new Refusal(
    "unavailable",
    `${VARIABLE} is ${quote(setting)}, whose --version does not print "mix 0.x.y". Nothing was run. Point it at cosmix's mix, or set it to "embedded".`,
  );
}

async function search(env: Environment): Promise<InstalledMix | undefined> {
  // A relative entry would let whatever folder we stand in supply the program.
  const folders = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  for (const path of new Set([USUAL_PATH, ...folders.map((folder) => join(folder, "mix"))])) {
    const found = Bun.which(path) && (await verify(path, env));
    if (found) return found;
  }
  return undefined;
}

const searches = new WeakMap<Environment, Promise<InstalledMix | undefined>>();

/** cosmix's own `mix`, if there is one. The search is made once, so the engine never changes under a caller. */
export async function findInstalledMix(env: Environment): Promise<InstalledMix | undefined> {
  const setting = env[VARIABLE];
  if (setting) return setting === "embedded" ? undefined : verifyChosen(setting, env);
  return searches.getOrInsertComputed(env, search);
}
