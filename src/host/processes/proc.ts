import { readdirSync, readFileSync } from "node:fs";
import type { ProcessInfo, ProcessTable } from "./process-table.ts";

/** USER_HZ, which Linux fixes at 100 for /proc on every architecture that Bun runs on. */
const TICKS_PER_SECOND = 100;

/** A process can exit, or belong to someone else, at any point between listing and reading. */
export function readProcFile(pid: number | "self", name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return undefined;
  }
}

let knownPageBytes: number | undefined;

function pageBytes(): number {
  knownPageBytes ??= Number(readProcFile("self", "smaps")?.match(/KernelPageSize:\s+(\d+)/)?.[1] ?? 4) * 1024;
  return knownPageBytes;
}

export function readProcess(pid: number): ProcessInfo | undefined {
  const stat = readProcFile(pid, "stat");
  if (!stat) return undefined;
  // The program's name, in brackets, may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    started: fields[19] ?? "",
    zombie: fields[0] === "Z",
    stopped: fields[0] === "T",
    cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
    rssBytes: Number(fields[21]) * pageBytes(),
  };
}

function listPids(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

export const procTable: ProcessTable = {
  async list() {
    return listPids().flatMap((pid) => readProcess(pid) ?? []);
  },
  async findByVariable(name, value) {
    return listPids().filter((pid) => `\0${readProcFile(pid, "environ")}`.includes(`\0${name}=${value}\0`));
  },
};
