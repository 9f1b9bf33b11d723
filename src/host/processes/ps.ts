import { run } from "../program.ts";
import type { ProcessInfo, ProcessTable } from "./process-table.ts";

/** `[[days-]hours:]minutes:seconds`, with a fraction on macOS. */
function parseCpuTime(text: string): number {
  const [clock = "", days = "0"] = text.split("-").reverse();
  return Number(days) * 86_400 + clock.split(":").reduce((seconds, part) => seconds * 60 + Number(part), 0);
}

async function ps(...flags: string[]): Promise<string[]> {
  const result = await run(["ps", ...flags], { env: { PATH: process.env.PATH, LC_ALL: "C" } });
  if (result.code !== 0) throw new Error(`ps failed: ${result.stderr.trim()}`);
  return result.stdout.split("\n").flatMap((line) => line.trim() || []);
}

function parseProcess(line: string): ProcessInfo {
  const [pid, parent, group, state = "", time = "", rss, ...started] = line.split(/\s+/);
  return {
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    started: started.join(" "),
    zombie: state.startsWith("Z"),
    stopped: state.startsWith("T"),
    cpuSeconds: parseCpuTime(time),
    rssBytes: Number(rss) * 1024,
  };
}

export const psTable: ProcessTable = {
  async list() {
    return (await ps("-A", "-o", "pid=,ppid=,pgid=,stat=,time=,rss=,lstart=")).map(parseProcess);
  },
  async findByVariable(name, value) {
    const holders = async (flags: string): Promise<number[]> => {
      const lines = await ps(flags, "-o", "pid=,command=");
      return lines.filter((line) => `${line} `.includes(` ${name}=${value} `)).map((line) => parseInt(line, 10));
    };
    // ps prints the environment straight after the arguments, and an argument proves nothing.
    const [anywhere, inArguments] = await Promise.all([holders("xeww"), holders("xww")]);
    return anywhere.filter((pid) => !inArguments.includes(pid));
  },
};
