import type { Environment } from "../../../host/program.ts";
import { holdsSecret } from "../environment/secrets.ts";

/** They lead to the host's services, or to caches that a sandbox may not write. Without them, tools use its own home. */
const OF_THE_HOST = [
  /^(SSH_A\w+|GPG_AGENT_INFO|DOCKER_HOST|CONTAINER_HOST|DBUS_\w+|(WAYLAND_)?DISPLAY|TMUX_TMPDIR|all_proxy)$/i,
  /^(XDG_\w+_(HOME|DIR)|TMP|TEMP|\w*TMPDIR|GIT_CONFIG_(GLOBAL|SYSTEM))$/,
  /^(\w*CACHE(_DIR|_FOLDER)?|GOPATH|CARGO_(HOME|TARGET_DIR)|COREPACK_HOME|RUSTC_WRAPPER|npm_config_(cache|store_dir))$/i,
];

/** They would have a program outside the sandbox load code from the checkout. */
const LOADS_CODE = /^(LD_\w+|GCONV_PATH|BUN_OPTIONS|BUN_BE_BUN)$/;

function those(env: Environment, isWanted: (name: string, value: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value !== undefined && isWanted(name, value) ? [[name, value]] : [],
    ),
  );
}

export interface Variables {
  /** For the programs that start the sandbox, from which it inherits them. */
  passed: Environment;
  onlyInside: Record<string, string>;
}

/** What looks like a credential is left out, unless `isAllowed` says otherwise. */
export function variablesFor(env: Environment, isAllowed: (name: string) => boolean): Variables {
  // Git's settings are numbered, and it fails if one is missing.
  const isSecret = (name: string, value: string): boolean =>
    !name.startsWith("GIT_CONFIG_KEY_") && holdsSecret(name, value);
  const kept = those(
    env,
    (name, value) => isAllowed(name) || !(isSecret(name, value) || OF_THE_HOST.some((kind) => kind.test(name))),
  );
  return {
    passed: those(kept, (name) => !LOADS_CODE.test(name)),
    onlyInside: those(kept, (name) => LOADS_CODE.test(name)),
  };
}
