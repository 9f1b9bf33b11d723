import { existsSync, realpathSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { listFolder } from "../../host/files.ts";
import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";

const NAMES_SHOWN = 20;

export function logFolder(env: Environment): string {
  if (env.COSMIX_LOG_DIR) return resolve(env.COSMIX_LOG_DIR);
  return env.HOME ? join(env.HOME, ".local/log/cosmix") : "/tmp/cosmix-log";
}

/** Regular files only: a link may lead nowhere, and opening a pipe would wait for ever. */
function isLog(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function noSuchLog(name: string, folder: string, logs: string[]): Refusal {
  const daemons = [...new Set(logs.map((log) => log.replace(/\.\d{4}-\d\d-\d\d.*/, "")))];
  const more = daemons.length > NAMES_SHOWN ? ", …" : "";
  const hint =
    logs.length > 0
      ? `It holds: ${daemons.slice(0, NAMES_SHOWN).join(", ")}${more}.`
      : "It holds no logs. If they are elsewhere, set COSMIX_LOG_DIR.";
  return new Refusal("not_found", `There is no log ${quote(name)} in ${folder}. ${hint}`);
}

/** The file that a name means: itself, or else the last that begins with it, which is the newest rotation. */
export function findLog(folder: string, name: string): string {
  const confined = `Only files directly inside ${folder} can be read.`;
  if (name.includes("/") || name === "..") {
    throw new Refusal("invalid", `${quote(name)} is a path, not a log's name. ${confined}`);
  }
  const wanted = name === "bus" ? "bus.log" : name;
  const logs = listFolder(folder).filter((log) => !log.startsWith(".") && isLog(join(folder, log)));
  const found = logs.includes(wanted) ? wanted : logs.findLast((log) => log.startsWith(wanted));
  if (!found) throw noSuchLog(name, folder, logs);
  const path = realpathSync(join(folder, found));
  if (path.startsWith(realpathSync(folder) + sep)) return path;
  throw new Refusal("invalid", `${quote(found)} is a link to a file elsewhere. ${confined}`);
}
