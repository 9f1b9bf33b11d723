import { join } from "node:path";
import { readText } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import type { Environment } from "../../../host/program.ts";
import type { Mount } from "../../../host/sandbox/policy.ts";
import { baseUrlHosts, relayedDriver } from "../relay/driver.ts";

const SHARED = ["config.toml", "AGENTS.md", "rules", "skills", "prompts"];
const OWN_HOSTS = ["api.openai.com", "chatgpt.com", "auth.openai.com"];

export function codexHome(env: Environment): string {
  return env.CODEX_HOME || join(homeFolder(env), ".codex");
}

/** Codex's app-server says what it does, and its own interface shows that in the pane. */
export const codex = relayedDriver({
  kind: "codex",
  name: "Codex",
  release: { program: "codex", package: "@openai/codex", version: "0.177.3" },
  loginRemedy: "Log in with `codex login`, or set the key that its config names.",
  compacts: true,
  reportsCost: false,
  toolsOffer: (server) => `run \`codex mcp add cosaw -- ${server}\`.`,
  readySandbox({ env, config }, state) {
    const theirs = codexHome(env);
    const settings = [readText(join(theirs, "config.toml")), ...config.args, `base_url=${env.OPENAI_BASE_URL}`].join(
      "\n",
    );
    const keys = [...settings.matchAll(/env_key\s*=\s*["'](\w+)/g)].map(([, name]) => `|${name}`);
    const lent = (name: string, access: Mount["access"]): Mount => ({
      path: join(state, name),
      source: join(theirs, name),
      access,
    });
    return {
      mounts: [...SHARED.map((name) => lent(name, "read")), lent("auth.json", "write")],
      hosts: [...OWN_HOSTS, ...baseUrlHosts(settings)],
      unremarkable: ["raw.githubusercontent.com", "ab.chatgpt.com"],
      login: new RegExp(`^(OPENAI_\\w+|CODEX_\\w+${keys.join("")})$`),
      variables: { CODEX_HOME: state },
    };
  },
});
