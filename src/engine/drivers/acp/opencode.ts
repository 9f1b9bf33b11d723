import { join } from "node:path";
import { readText } from "../../../host/files.ts";
import { cosawHome, homeFolder, xdgFolder } from "../../../host/folders.ts";
import type { Mount } from "../../../host/sandbox/policy.ts";
import type { LaunchRequest } from "../driver.ts";
import { baseUrlHosts, relayedDriver } from "../relay/driver.ts";

export const CONFIG_FILES = ["opencode.json", "opencode.jsonc", "config.json"];
/** Names the folder in which copies that share a home agree on their starts. In a sandbox, each has its own. */
export const STARTS = "COSAW_OPENCODE_STARTS";
const SHARED = [...CONFIG_FILES, "AGENTS.md", "agents", "commands", "skills"];

/** By the first part of a model's name. */
const PROVIDER_HOSTS: Record<string, string[]> = {
  anthropic: ["api.anthropic.com"],
  openai: ["api.openai.com", "chatgpt.com", "auth.openai.com"],
  google: ["generativelanguage.googleapis.com"],
  openrouter: ["openrouter.ai"],
  opencode: ["opencode.ai"],
};

/** OpenCode lays this over the user's own config. */
function configContent({ config: { model, permission_mode }, env }: LaunchRequest): string {
  const theirs = Bun.JSONC.parse(env.OPENCODE_CONFIG_CONTENT || "{}") as { permission?: object };
  // By itself it would not ask. The relay answers as the config says.
  const asks = permission_mode === "bypassPermissions" ? {} : { bash: "ask", edit: "ask", webfetch: "ask" };
  const permission = { ...asks, ...theirs.permission, question: "deny" };
  return JSON.stringify({ ...theirs, ...(model && { model }), permission });
}

export const opencode = relayedDriver({
  kind: "opencode",
  name: "OpenCode",
  release: { program: "opencode", package: "opencode-ai", version: "1.19.5" },
  loginRemedy: "Log in with `opencode auth login`.",
  compacts: true,
  reportsCost: true,
  toolsOffer: (server) => `run \`opencode mcp add\`, and give it the local command \`${server}\`.`,
  environment: (request) => ({
    OPENCODE_CONFIG_CONTENT: configContent(request),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    [STARTS]: join(cosawHome(request.env), "opencode-starts"),
  }),
  readySandbox(request, state) {
    const { env } = request;
    const theirs = join(xdgFolder("config", env), "opencode");
    const settings = [configContent(request), ...CONFIG_FILES.map((name) => readText(join(theirs, name)))].join("\n");
    const providers = [...settings.matchAll(/model"\s*:\s*"([\w-]+)\//g)].map(([, provider = ""]) => provider);
    const inside = join(homeFolder(env), ".config", "opencode");
    const login = join("opencode", "auth.json");
    return {
      mounts: [
        ...SHARED.map((name): Mount => ({ path: join(inside, name), source: join(theirs, name), access: "read" })),
        { path: join(state, login), source: join(xdgFolder("data", env), login), access: "write" },
      ],
      hosts: ["models.dev", ...baseUrlHosts(settings), ...providers.flatMap((each) => PROVIDER_HOSTS[each] ?? [])],
      unremarkable: ["registry.npmjs.org"],
      login: /^OPENCODE_\w+$|^(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI)_API_KEY$/,
      variables: { XDG_DATA_HOME: state, [STARTS]: join(state, "starts") },
    };
  },
});
