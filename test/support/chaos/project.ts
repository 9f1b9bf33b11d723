/** The project that chaos runs work on, and the work that agents do in it. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../sandbox.ts";
import { scratchFolder } from "../scratch.ts";
import type { Written } from "./oracle.ts";

export const COMMANDS = { setup: ["sh", "setup.sh"], gate: ["sh", "gate.sh"], teardown: ["rm", "-rf", "deps"] };

/** It links against an ignored folder that it never empties, so the output of an earlier build fools it. */
const BUILD = `
[ -e deps/installed ] || { echo "setup has not run"; exit 1; }
mkdir -p dist && cp src/* dist/
for module in $(sed -n 's/^import //p' src/*); do
  [ -e "dist/$module" ] && continue
  echo "src/$module is imported, but missing. To mend that:"
  echo "RUN: echo mended > src/$module"
  exit 1
done
`;

/** A formatter that forbids indented JSON, and so rejects a workflow's record. */
const FORMAT = `
unformatted=$(find . -name '*.json' -not -path './.git/*' -exec grep -l '^ ' {} +)
[ -z "$unformatted" ] || { echo "a JSON file is not formatted:"; echo "$unformatted"; exit 1; }
`;

/** Two phases that each pass by themselves. */
const PAIR = `
[ -e salt ] && [ -e water ] && [ ! -e dissolved ] && { echo "the salt is not dissolved"; exit 1; }
`;

/** Under COSAW, it fails its first run on one tree in three. It notes those in a folder. */
const flakiness = (folder: string) => `
sum=$(git rev-parse HEAD^{tree} | cksum | cut -d ' ' -f 1)
[ -n "$COSAW_WORKFLOW_ID" ] && [ $((sum % 3)) = 0 ] && mkdir "${folder}/flaked-$sum" 2>/dev/null && exit 1
`;

export function projectFiles(phases: string[], { checksFormat = false, flakesInto = "", seconds = 0 } = {}) {
  const quirks = [PAIR, flakesInto && flakiness(flakesInto), checksFormat ? FORMAT : ""].join("");
  return {
    ".gitignore": "/deps/\n/dist/\n*.local\n",
    "setup.sh": "mkdir -p deps && echo yes > deps/installed\n",
    "gate.sh": `${BUILD}${quirks}[ -z "$COSAW_WORKFLOW_ID" ] || sleep ${seconds}\n`,
    "src/main": "import library\n",
    "src/library": "a library\n",
    ...Object.fromEntries(phases.map((phase) => [`tracked-${phase}`, "as it was\n"])),
  };
}

/**
 * Takes a phase and the kinds of work to do. An agent runs it again at every turn. Each turn writes one new file and
 * repeats nothing, since writing a lost file again would hide the loss. It takes its stash back only in its third turn,
 * so that there is time to lose that too.
 */
const WORK = `
here=\${0%/*} phase=$1
shift
git() { "${Bun.which("git")}" -c user.name=Agent -c user.email=agent@example.com "$@"; }
write() {
  echo "$1 by $phase in $$" > "$2" && echo "$phase|$1|$2|$1 by $phase in $$" >> "$here/written"
}
commit() { write "$1" "$1-$phase" && git add "$1-$phase" && git commit -qm "Add a file" "$1-$phase"; }

write untracked "untracked-$phase-$$"
entry=$(git stash list --format=%gd --grep="stashed-$phase")
if [ -n "$entry" ] && [ "$(grep -c "^$phase|untracked" "$here/written")" -ge 3 ]; then
  git stash apply -q "$entry"
  [ -e "stashed-$phase" ] && git stash drop -q "$entry"
fi
# A fault can leave the task's own gate without its stale build, and the work then comes back.
[ -e "$here/began-$phase-breaking" ] && echo mended > src/library
[ -e salt ] && [ -e water ] && [ ! -e dissolved ] && : > dissolved
for kind in "$@"; do
  # Unlike the rest, these are not noted as written, so a repeat hides nothing.
  case $kind in salt | water) : > "$kind" ;; esac
  [ -e "$here/began-$phase-$kind" ] && continue
  : > "$here/began-$phase-$kind"
  case $kind in
    tracked) write tracked "tracked-$phase" ;;
    committed) commit committed ;;
    ignored) write ignored "notes-$phase.local" ;;
    stashed) write stashed "stashed-$phase" && git stash push -qu -m "stashed-$phase" -- "stashed-$phase" ;;
    detached) git checkout -q --detach && { commit detached; git checkout -q -; } ;;
    breaking) rm src/library ;;
    endless) : > "$here/busy"; exec sleep 600 ;;
  esac
done
`;

/** Enough for an agent to be sent back for its own untidiness, and for a fault as well. */
export const ATTEMPTS = 5;

export const EVERY_KIND = ["committed", "detached", "stashed", "ignored", "tracked"];

export function createWork() {
  const folder = scratchFolder("work");
  writeFiles(folder, { "work.sh": WORK, written: "" });
  return {
    folder,
    command: (phase: string, kinds: string[]) => ["sh", join(folder, "work.sh"), phase, ...kinds].join(" "),
    /** Whether an agent has reached its endless command. */
    isBusy: () => existsSync(join(folder, "busy")),
    written: (): Written[] =>
      readFileSync(join(folder, "written"), "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => line.split("|"))
        .map(([phase, kind, path, content]) => ({ phase, kind, path, content: `${content}\n` })),
  };
}
