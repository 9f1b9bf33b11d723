/** Stand-ins, first on PATH, for every program that the engine runs. Each asks this process before it does its job. */
import { basename } from "node:path";
import { writeFiles } from "../sandbox.ts";
import { scratchFolder } from "../scratch.ts";
import { COMMANDS } from "./project.ts";

export interface Call {
  program: string;
  args: string[];
  cwd: string;
  /** The process that made the call. */
  caller: number;
}

const PROGRAMS = { git: [Bun.which("git")], tmux: [Bun.which("tmux")], ...COMMANDS };
const FIELD = "\x1f";
const END = "\x1e";

/** Git answers "no" with 1 and reports trouble with 128. */
const shim = (program: string, port: number) => `#!/bin/bash --norc
exec 9<>/dev/tcp/127.0.0.1/${port}
printf '%s${FIELD}' ${program} "$PPID" "$PWD" "$@" '${END}' >&9
read -r verdict <&9
exec 9<&-
[ "$verdict" = go ] && exec ${PROGRAMS[program].join(" ")} "$@"
echo "fatal: Input/output error" >&2
exit ${program === "git" ? 128 : 1}
`;

/** A call waits for `permit`, and fails without running if that says no. */
export function startShims(permit: (call: Call) => Promise<boolean>) {
  const server = Bun.listen<string>({
    hostname: "127.0.0.1",
    port: 0,
    data: "",
    socket: {
      async data(socket, chunk) {
        socket.data += chunk;
        if (!socket.data.endsWith(END + FIELD)) return;
        const [program, caller, cwd, ...args] = socket.data.split(FIELD).slice(0, -2);
        socket.end((await permit({ program, args, cwd, caller: Number(caller) })) ? "go\n" : "fail\n");
      },
    },
  });
  const folder = scratchFolder("shims");
  writeFiles(folder, Object.fromEntries(Object.keys(PROGRAMS).map((name) => [name, shim(name, server.port)])));
  return { folder, [Symbol.dispose]: () => server.stop(true) };
}

function tmuxWords(args: string[]) {
  const verbs = args.filter((arg) => /^[a-z]+-[a-z]+$/.test(arg));
  return [...new Set(verbs), ...args.filter((arg) => arg === "supervise" || arg === "Enter")];
}

function gitWords(args: string[]) {
  // The files after `--` differ from run to run.
  return args
    .slice(0, args.includes("--") ? args.indexOf("--") : undefined)
    .filter((arg, index) => arg !== "-c" && args[index - 1] !== "-c")
    .map((arg) => (arg.startsWith("/") ? basename(arg) : arg));
}

/**
 * What a call does and where, without what differs between two runs. Calls that run side by side come in any order, so
 * a place in the sequence would not name the same one twice.
 */
export function signatureOf({ program, args, cwd }: Call, workflow: string) {
  const words = program === "tmux" ? tmuxWords(args) : [...gitWords(args), "in", basename(cwd)];
  return [program, ...words]
    .join(" ")
    .replaceAll(workflow, "ID")
    .replace(/\b[0-9a-f]{8}[0-9a-f-]*\b/g, "HASH")
    .replace(/\s+/g, " ");
}
