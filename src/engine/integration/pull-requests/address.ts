import { type Environment, run } from "../../../host/program.ts";
import type { Runtime } from "../../session/runtime.ts";
import type { Forge } from "./forge.ts";
import { GhApi } from "./gh-api.ts";
import { gitHub } from "./github.ts";

export interface Address {
  host: string;
  /** `owner/name`. */
  repo: string;
}

const REMOTE_URL =
  /^(?:(https?|ssh|git):\/\/(?:[^@/]+@)?([\w.-]+)(?::\d+)?\/|(?:[\w.-]+@)?(\w[\w.-]*):\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** People with two accounts give the host an alias in their ssh config. */
async function hostBehind(alias: string, env: Environment): Promise<string> {
  const { stdout } = await run(["ssh", "-G", alias], { env }).catch(() => ({ stdout: "" }));
  return (stdout.match(/^hostname (.+)$/m)?.[1] ?? alias).replace(/^ssh\.(?=github\.com$)/, "");
}

/** Undefined for a remote that is a path. Its URL counts both as git rewrites it and as it is written. */
export async function addressOfRemote({ git, env }: Runtime, remote: string): Promise<Address | undefined> {
  const urls = await Promise.all([
    git.ask(["remote", "get-url", "--", remote]),
    git.ask(["config", `remote.${remote}.url`]),
  ]);
  const [, scheme = "ssh", inUrl, beforeColon, repo] = urls.map((url) => url?.match(REMOTE_URL)).find(Boolean) ?? [];
  const host = inUrl ?? beforeColon;
  return host && repo ? { host: scheme === "ssh" ? await hostBehind(host, env) : host, repo } : undefined;
}

export function addressOfPullRequest(url = ""): (Address & { number: number }) | undefined {
  const [, host, repo, number] = url.match(/^https?:\/\/([^/]+)\/([\w.-]+\/[\w.-]+)\/pull\/(\d+)$/) ?? [];
  return host && repo ? { host, repo, number: Number(number) } : undefined;
}

export function forgeAt({ store, env }: Runtime, { host, repo }: Address, signal?: AbortSignal): Forge {
  return gitHub(new GhApi(host, env, store.localPath("forge"), signal), repo);
}
