import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeFiles } from "../scratch.ts";

const MODULES = join(import.meta.dir, "../../agents/node_modules");

export const OTHER_AGENTS = ["codex", "gemini", "opencode"] as const;

function pinned(path: string) {
  if (!existsSync(join(MODULES, path)))
    throw new Error("The other agents are not installed. Run: sh scripts/setup.sh agents");
  return realpathSync(join(MODULES, path));
}

/** The files that a user of each would have. A test can check that none has changed. */
export function ownConfigs(url: string) {
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${url}/v1`, apiKey: "made-up" },
    models: { m: { limit: { context: 200_000, output: 8000 }, cost: { input: 3, output: 15 } } },
  };
  return {
    ".codex/config.toml": `model = "scripted"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
[analytics]
enabled = false
[feedback]
enabled = false
[otel]
metrics_exporter = "none"
[features]
plugins = false
remote_plugin = false
apps = false
daemon_updates = false
in_app_updates = false
`,
    ".gemini/settings.json": JSON.stringify({
      model: { name: "scripted" },
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
    }),
    ".config/opencode/opencode.json": JSON.stringify({
      model: "x/m",
      small_model: "x/m",
      share: "disabled",
      provider: { x: provider },
    }),
  };
}

/** Returns the variables with which the pinned programs reach the scripted APIs, and nothing else. */
export function setUpOtherAgents(home: string, url: string, PATH: string) {
  writeFiles(home, ownConfigs(url));
  const quiet = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((name) => [
    `OPENCODE_DISABLE_${name}`,
    "1",
  ]);
  return {
    PATH: `${PATH}:${dirname(Bun.which("node"))}`,
    COSAW_CODEX_BIN: pinned(".bin/codex"),
    COSAW_GEMINI_BIN: pinned(".bin/gemini"),
    COSAW_OPENCODE_BIN: pinned(`opencode-${process.platform}-${process.arch}/bin/opencode`),
    SCRIPTED_KEY: "made-up",
    GEMINI_API_KEY: "made-up",
    GOOGLE_GEMINI_BASE_URL: url,
    ...Object.fromEntries(quiet),
    // What they would still fetch by themselves goes to the scripted server, which has none of it.
    npm_config_registry: url,
    HTTPS_PROXY: url,
    NO_PROXY: "127.0.0.1",
  };
}
