import { basename, isAbsolute, resolve } from "node:path";
import { type Bounds, holderOf } from "./checkouts.ts";
import { chainsIn, type Words } from "./shell.ts";

export const PUSHES = ["git push", "gh pr merge"] as const;
export type Push = (typeof PUSHES)[number];

const PREFIX = /^(\w+=.*|[!{]|if|then|elif|else|while|until|do)$/s;
/** Programs that run the rest of their line. Each has options of its own, so that rest is found by its first word. */
const WRAPPER = /^(command|env|exec|nice|nohup|sudo|time|timeout|xargs)$/;
const SHELL = /^(ba|da|z)?sh$/;
const GIT_OPTIONS_WITH_VALUE = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
const CHANGES_NOTHING = ["--dry-run", "-n", "--help", "-h"];

function unwrap(words: Words): Words {
  const start = words.findIndex((word) => !PREFIX.test(word));
  const command = start < 0 ? [] : words.slice(start);
  if (!WRAPPER.test(basename(command[0] ?? ""))) return command;
  const inner = command.findIndex((word) => /^(git|gh)$/.test(basename(word)) || SHELL.test(basename(word)));
  return inner < 0 ? [] : command.slice(inner);
}

/** Undefined where only the shell could tell. */
function enter(from: string | undefined, folder = "~"): string | undefined {
  if (/^[~-]|[$*?]/.test(folder)) return undefined;
  return isAbsolute(folder) ? folder : from && resolve(from, folder);
}

function isGitPush(args: Words, startsIn: string | undefined, bounds: Bounds): boolean {
  const rest = [...args];
  let folder = startsIn;
  while (rest[0]?.startsWith("-")) {
    const option = rest.shift() ?? "";
    const value = GIT_OPTIONS_WITH_VALUE.includes(option) ? rest.shift() : undefined;
    if (option === "-C") folder = enter(folder, value);
    if (option.startsWith("--git-dir")) folder = undefined;
  }
  const pushes = rest[0] === "push" || (rest[0] === "subtree" && rest.includes("push"));
  const isInScratchRepo = folder !== undefined && !holderOf(folder, bounds);
  return pushes && !isInScratchRepo && !rest.some((word) => CHANGES_NOTHING.includes(word));
}

function isPullRequestMerge(args: Words): boolean {
  const isRepoOption = (word = ""): boolean => word === "-R" || word === "--repo";
  const [noun, verb] = args.filter((word, index) => !word.startsWith("-") && !isRepoOption(args[index - 1]));
  return noun === "pr" && verb === "merge" && !args.includes("--help");
}

/** The pushes that a script spells out, except those from a folder that is plainly no part of the repo. */
export function pushesIn(script: string, bounds: Bounds): Push[] {
  const pushes: Push[] = [];
  for (const chain of chainsIn(script)) {
    let folder: string | undefined;
    for (const [path = "", ...args] of chain.map(unwrap)) {
      const program = basename(path);
      if (program === "cd" || program === "pushd" || program === "popd") folder = enter(folder, args[0]);
      else if (program === "git" && isGitPush(args, folder, bounds)) pushes.push("git push");
      else if (program === "gh" && isPullRequestMerge(args)) pushes.push("gh pr merge");
      else if (program === "eval") pushes.push(...pushesIn(args.join(" "), bounds));
      else if (SHELL.test(program)) {
        const inline = args.find((_, index) => /^-[a-z]*c$/.test(args[index - 1] ?? ""));
        pushes.push(...pushesIn(inline ?? "", bounds));
      }
    }
  }
  return pushes;
}
