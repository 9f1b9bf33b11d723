import { Refusal } from "../../../host/refusal.ts";
import { type Commands, type Config, NO_EXCEPTIONS, PRIVATE_KEYS, type PrivateKey } from "../../model/config.ts";

/** The settings that came from a person's own config files. A committed record says only that there were such. */

const WITHHELD = "<private>";
const COMMAND_KEYS = ["gate", "task_gate", "setup", "teardown"] as const;

/** A workflow that began before their source was noted may have taken any of them from anywhere. */
function privateKeys(config: Config): readonly PrivateKey[] {
  return config.private ?? ["agent.args"];
}

export function isPrivate(config: Config, key: PrivateKey): boolean {
  return privateKeys(config).includes(key);
}

export function privateCommands(config: Config): Commands {
  const commands = COMMAND_KEYS.filter((key) => isPrivate(config, key)).flatMap((key) => config[key]);
  return [...commands, ...config.notify];
}

/** The words in which to look for credentials. */
export function privateWords(config: Config): string[] {
  const commands = config.private
    ? privateCommands(config)
    : [...COMMAND_KEYS, "notify" as const].flatMap((key) => config[key]);
  const tools = isPrivate(config, "agent.allowed_tools") ? config.agent.allowed_tools : [];
  const named = isPrivate(config, "agents") ? Object.values(config.agents ?? {}) : [];
  return [
    ...commands.flat(),
    ...(isPrivate(config, "agent.args") ? config.agent.args : []),
    ...((isPrivate(config, "agent.command") && config.agent.command) || []),
    ...named.flatMap(({ command = [], args = [], allowed_tools = [] }) => [...command, ...args, ...allowed_tools]),
    ...tools,
  ];
}

export function withoutPrivateSettings(config: Config): Config {
  // A notify command is always the person's own, and often holds a webhook's address.
  const shown: Config = { ...config, notify: [], agent: { ...config.agent } };
  // What a sandbox lets through is each host's to say, and may name its paths.
  shown.sandbox &&= NO_EXCEPTIONS;
  for (const key of COMMAND_KEYS) if (isPrivate(config, key) && config[key].length > 0) shown[key] = [[WITHHELD]];
  if (isPrivate(config, "agent.args")) shown.agent.args = [];
  if (isPrivate(config, "agent.allowed_tools")) shown.agent.allowed_tools = [];
  if (isPrivate(config, "agent.model")) shown.agent.model = undefined;
  if (isPrivate(config, "agent.command")) shown.agent.command = undefined;
  if (isPrivate(config, "agents")) {
    shown.agents = Object.fromEntries(
      Object.entries(config.agents ?? {}).map(([name, { kind, fallback }]) => [name, { kind, fallback }]),
    );
  }
  return shown;
}

function isWithheld(commands: Commands): boolean {
  return commands[0]?.[0] === WITHHELD;
}

/** Fills in from this host's config what a record withheld. A gate is never dropped for want of one. */
export function withLocalSettings(frozen: Config, local: Config): Config {
  const config = { ...frozen };
  for (const key of COMMAND_KEYS.filter((each) => isWithheld(frozen[each]))) {
    if (key !== "gate" || local.gate.length > 0) config[key] = local[key];
  }
  const keys = PRIVATE_KEYS.filter((key) => isPrivate(frozen, key) || isPrivate(local, key));
  return { ...config, private: keys };
}

export function requireKnownGate({ gate }: Config): void {
  if (!isWithheld(gate)) return;
  throw new Refusal(
    "conflict",
    "This workflow's gate came from a private config on another host, so its record does not hold it. Nothing was " +
      "started. Set gate in .cosaw/config.json or .git/cosaw/config.json here, and try again.",
  );
}
