import { join } from "node:path";
import { xdgFolder } from "./folders.ts";
import type { Environment } from "./program.ts";

export const SYSTEM_CONFIG_FOLDER = "/etc/cosmix";

/** Where a node keeps its `<name>.conf.mix` files. */
export function configFolder(env: Environment, uid = process.getuid?.()): string {
  if (env.COSMIX_ETC) return env.COSMIX_ETC;
  if (env.COSMIX) return join(env.COSMIX, "etc");
  return uid === 0 ? SYSTEM_CONFIG_FOLDER : join(xdgFolder("config", env), "cosmix");
}
