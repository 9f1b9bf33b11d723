#!/bin/sh
# Sets up, then runs one of the programs from this checkout as if it were installed: in the caller's folder, and
# without what `npm run` or `bun run` added to the environment, which agents and gates would inherit.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd -P)
program=$1
shift
sh "$root/scripts/setup.sh" git tmux

case ${npm_config_user_agent-} in
  bun/*) cd "${npm_config_local_prefix:-.}" ;;
  *) cd "${INIT_CWD:-.}" ;;
esac

# Left in front, this project's claude, tsc and biome would shadow the user's own.
while [ "$PATH" != "${PATH#*:}" ]; do
  case ${PATH%%:*} in
    "$root" | */node_modules/.bin | */node-gyp-bin | */bun-node-*) PATH=${PATH#*:} ;;
    *) break ;;
  esac
done
unset INIT_CWD NODE npm_command npm_execpath npm_node_execpath npm_lifecycle_event npm_lifecycle_script \
  npm_package_json npm_package_name npm_package_version npm_config_user_agent npm_config_loglevel \
  npm_config_prefix npm_config_global_prefix npm_config_local_prefix BUN_INTERNAL_SCRIPTS_OF_COMMANDS

command -v claude >/dev/null || export COSAW_CLAUDE_BIN="${COSAW_CLAUDE_BIN:-$root/node_modules/.bin/claude}"
exec "$root/node_modules/.bin/bun" --no-env-file --config=/dev/null "$root/src/bin/$program.ts" "$@"
