import { allNames, type Caller, type NameKind } from "../../engine/index.ts";
import { commandOf, parametersOf, type Signature } from "../../operation/arguments.ts";

/** Each asks `cosaw-mcp complete`, so none goes out of date. */
export const COMPLETION_SCRIPTS = {
  bash: `_cosaw_mcp() {
  local IFS=$'\\n'
  COMPREPLY=($(cosaw-mcp complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _cosaw_mcp cosaw-mcp`,
  zsh: `_cosaw_mcp() {
  compadd -- \${(f)"$(cosaw-mcp complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"} || _files
}
compdef _cosaw_mcp cosaw-mcp`,
  fish: `function __cosaw_mcp
  set -l word (commandline -ct)
  cosaw-mcp complete -- (commandline -opc)[2..] "$word" 2>/dev/null
end
complete -c cosaw-mcp -f -a '(__cosaw_mcp)'
complete -c cosaw-mcp -l plan -l repo -rF`,
};

const NAMES: Record<string, NameKind[]> = {
  workflow_id: ["workflow"],
  session: ["session"],
  name: ["workflow", "session"],
};

async function candidates(
  caller: Caller,
  commands: readonly Signature[],
  [first, ...rest]: string[],
  typed: string,
): Promise<string[]> {
  if (first === undefined) return commands.map((command) => commandOf(command).split(" ")[0] ?? "");
  const command = commands.find((each) => commandOf(each) === first);
  const parameters = command ? parametersOf(command) : [];
  if (typed.startsWith("-")) {
    return parameters.flatMap(({ flag, schema }) => (flag ? `--${schema.default === true ? "no-" : ""}${flag}` : []));
  }
  const takesValue = (word?: string) =>
    parameters.find(({ flag, schema }) => word === `--${flag}` && schema.type !== "boolean");
  const given = rest.filter((word, index) => !word.startsWith("--") && !takesValue(rest[index - 1]));
  const next = takesValue(rest.at(-1)) ?? parameters.filter(({ flag }) => !flag)[given.length];
  const kinds = NAMES[next?.field ?? ""];
  return kinds ? (await allNames(caller, kinds)).map(({ name }) => name) : (next?.schema.enum ?? []).map(String);
}

/** What the last of the words could become. */
export async function complete(
  caller: Caller,
  commands: readonly Signature[],
  words: readonly string[],
): Promise<string[]> {
  const typed = words.at(-1) ?? "";
  const all = await candidates(caller, commands, words.slice(0, -1), typed);
  // A committed record's name is anybody's text, and a shell would take it as it comes.
  return [...new Set(all)].filter((word) => word.startsWith(typed) && /^[\w-]+$/.test(word));
}
