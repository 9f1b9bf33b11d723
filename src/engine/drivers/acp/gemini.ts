import { join } from "node:path";
import { homeFolder } from "../../../host/folders.ts";
import { Refusal } from "../../../host/refusal.ts";
import type { Mount } from "../../../host/sandbox/policy.ts";
import { baseUrlHosts, relayedDriver } from "../relay/driver.ts";

const SHARED = ["settings.json", "GEMINI.md", "google_accounts.json", ".env", "commands", "skills", "policies"];
const OWN_HOSTS = ["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"];

export const gemini = relayedDriver({
  kind: "gemini",
  name: "Gemini CLI",
  release: { program: "gemini", package: "@google/gemini-cli", version: "0.72.0" },
  loginRemedy: "Run gemini and sign in, or set GEMINI_API_KEY.",
  compacts: false,
  reportsCost: false,
  toolsOffer: (server) => `run \`gemini mcp add --scope user cosaw ${server}\`.`,
  environment({ isTrusted, env }) {
    if (isTrusted || env.GEMINI_CLI_TRUST_WORKSPACE)
      return { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" };
    throw new Refusal(
      "unavailable",
      "Gemini CLI starts no tool in a repo that is not trusted. Run cosaw-mcp init there.",
    );
  },
  readySandbox({ env }, state) {
    const theirs = join(env.GEMINI_CLI_HOME || homeFolder(env), ".gemini");
    const lent = (name: string, access: Mount["access"]): Mount => ({
      path: join(state, ".gemini", name),
      source: join(theirs, name),
      access,
    });
    return {
      mounts: [...SHARED.map((name) => lent(name, "read")), lent("oauth_creds.json", "write")],
      hosts: [...OWN_HOSTS, ...baseUrlHosts(`base_url=${env.GOOGLE_GEMINI_BASE_URL}`)],
      unremarkable: ["play.googleapis.com"],
      login: /^(GEMINI_\w+|GOOGLE_API_KEY)$/,
      variables: { GEMINI_CLI_HOME: state },
    };
  },
});
