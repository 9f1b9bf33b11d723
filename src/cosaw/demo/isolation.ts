import { dirname, join } from "node:path";
import { writeJson } from "../../host/files.ts";

const MADE_UP_KEY = "sk-ant-made-up-for-a-scripted-model-0000";

export interface Isolation {
  /** An empty folder, which becomes the home. */
  home: string;
  modelUrl: string;
  claude: string;
}

/**
 * An environment built from nothing, in which Claude Code reaches only the scripted model and finds none of
 * the user's settings or credentials, and tmux keeps its socket inside the throwaway home.
 */
export function isolatedEnvironment({ home, modelUrl, claude }: Isolation): Record<string, string> {
  writeJson(join(home, ".claude.json"), {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [MADE_UP_KEY.slice(-20)], rejected: [] },
  });
  const programs = ["git", "tmux"].flatMap((name) => Bun.which(name) ?? []).map((path) => dirname(path));
  return {
    HOME: home,
    PATH: [...new Set([...programs, "/usr/bin", "/bin"])].join(":"),
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    TMUX_TMPDIR: home,
    CLAUDE_CODE_TMPDIR: home,
    GIT_CONFIG_NOSYSTEM: "1",
    ANTHROPIC_API_KEY: MADE_UP_KEY,
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    COSAW_HOME: join(home, "cosaw"),
    COSAW_TMUX_SOCKET: "scripted",
    COSAW_CLAUDE_BIN: claude,
    // Indexing would download the embedding model.
    COSAW_AUTO_INDEX: "off",
    COSMIX_ETC: join(home, "no-mesh"),
    COSMIX_INDEXD_SOCKET: join(home, "no-indexd.sock"),
  };
}
