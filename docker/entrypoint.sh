#!/bin/sh
# Chooses a cosaw-mcp, prepares a first run of Claude Code, then becomes the container's command.
set -eu

workspaces=${COSAW_WORKSPACES:-/workspace}
workspace=${workspaces%%:*}
mounted=$workspace/bin/cosaw-mcp
installed=$HOME/.local/bin/cosaw-mcp

say() {
  printf 'cosaw-entrypoint: %s\n' "$*" >&2
}

# A copy, because the mount may be noexec, and the host may rebuild the file under running agents.
# It lies first on PATH, ahead of the one that was built with the image.
install_mounted_binary() {
  rm -f "$installed"
  [ -f "$mounted" ] || return 0
  if install -D -m 755 "$mounted" "$installed" && "$installed" --version >/dev/null 2>&1; then
    say "using the cosaw-mcp mounted at $mounted"
  else
    rm -f "$installed"
    say "$mounted does not run here; is it built for this Linux? Using the image's cosaw-mcp."
  fi
}

# Nobody is there to answer Claude Code's first-run dialogs, and passing a key in is approving it.
prepare_claude() {
  config=${CLAUDE_CONFIG_DIR:-$HOME}/.claude.json
  [ ! -e "$config" ] || return 0
  key_ending=$(printf %s "${ANTHROPIC_API_KEY:-}" | tr -cd 'A-Za-z0-9_-' | tail -c 20)
  printf '{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%s], "rejected": []}}\n' \
    "${key_ending:+\"$key_ending\"}" | install -D -m 600 /dev/stdin "$config"
}

for folder in "$HOME" "$workspace"; do
  if [ ! -w "$folder" ]; then
    say "user $(id -u) cannot write to $folder. On the host, run: chown -R $(id -u) <the folder mounted there>"
    exit 1
  fi
done

install_mounted_binary
prepare_claude
COSAW_MCP_BIN=${COSAW_MCP_BIN:-$(command -v cosaw-mcp)}
export COSAW_MCP_BIN

exec "$@"
