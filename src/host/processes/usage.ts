import { existsSync, readdirSync } from "node:fs";
import { readProcess, readProcFile } from "./proc.ts";
import { psTable } from "./ps.ts";

/** USER_HZ, which Linux fixes at 100 for /proc. */
const TICKS_PER_SECOND = 100;

export interface ProcessUsage {
  parent: number;
  cpuSeconds: number;
}

export interface IoCounters {
  read: number;
  written: number;
}

/** The host's processes at one moment. Each is only read when asked for, where the host allows that. */
export interface UsageSnapshot {
  pids: number[];
  /** A process's counters also hold those of the children that it has waited for. */
  countsReaped: boolean;
  usage(pid: number): ProcessUsage | undefined;
  memoryBytes(pid: number): number;
  /** Bytes through read and write calls, to files, pipes and terminals alike. Absent without /proc. */
  io?(pid: number): IoCounters | undefined;
  /** The `name=value` entries that it started with, if it is this user's. Absent without /proc. */
  environment?(pid: number): string[];
}

export type UsageSource = () => Promise<UsageSnapshot>;

function readUsage(pid: number): ProcessUsage | undefined {
  const stat = readProcFile(pid, "stat");
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 15);
  // A build is mostly processes that live and die between two samples: they show only in their parents' totals.
  const ownAndReaped = fields.slice(11).reduce((ticks, field) => ticks + Number(field), 0);
  return { parent: Number(fields[1]), cpuSeconds: ownAndReaped / TICKS_PER_SECOND };
}

function readIo(pid: number): IoCounters | undefined {
  const counters = readProcFile(pid, "io")?.match(/^rchar: (\d+)\nwchar: (\d+)/);
  return counters ? { read: Number(counters[1]), written: Number(counters[2]) } : undefined;
}

export const procUsage: UsageSource = async () => ({
  pids: readdirSync("/proc").map(Number).filter(Number.isInteger),
  countsReaped: true,
  usage: readUsage,
  memoryBytes: (pid) => readProcess(pid)?.rssBytes ?? 0,
  io: readIo,
  environment: (pid) => {
    const bytes = Buffer.from(readProcFile(pid, "environ") ?? "", "latin1");
    return bytes.toString().split("\0");
  },
});

export const psUsage: UsageSource = async () => {
  const processes = new Map((await psTable.list()).map((entry) => [entry.pid, entry]));
  return {
    pids: [...processes.keys()],
    countsReaped: false,
    usage: (pid) => processes.get(pid),
    memoryBytes: (pid) => processes.get(pid)?.rssBytes ?? 0,
  };
};

export function hostUsage(): UsageSource {
  return existsSync("/proc/self/stat") ? procUsage : psUsage;
}
