import { NO_ACTS, type Step, type Surface, withAdvice } from "./advice.ts";
import { errnoOf, messageOf, REFUSAL_CODES, Refusal, type RefusalCode } from "./refusal.ts";

/** An error as it crosses to another process. `message` is in the sender's words; the rest lets the receiver use its own. */
export interface Failure {
  code: RefusalCode | "internal";
  message: string;
  problem?: string;
  advice?: readonly Step[];
}

const DISK_FULL = ["A disk is full", "Find it with df -h and df -i, and free some space"] as const;
const FORBIDDEN = ["The system denied access", "Check that file's owner and permissions"] as const;
const NO_FILES = ["Too many files are open", "Close some programs, or raise ulimit -n"] as const;

const SYSTEM_ERRORS: Record<string, readonly [what: string, remedy: string]> = {
  ENOSPC: DISK_FULL,
  SQLITE_FULL: DISK_FULL,
  EDQUOT: ["Your disk quota is used up", "Free some space, or have the quota raised"],
  EFBIG: ["A file has reached the size limit", "Raise ulimit -f"],
  EROFS: ["A filesystem is read-only", "Mount it for writing"],
  EIO: ["A disk could not be read or written", "Check the disk, and the system's log"],
  EACCES: FORBIDDEN,
  EPERM: FORBIDDEN,
  EMFILE: NO_FILES,
  ENFILE: NO_FILES,
  ENOMEM: ["The system is out of memory", "Close some programs"],
};

/** The error as one that a person can act on, if it is a refusal or a fault of the host. */
export function refusalIn(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  const [what, remedy] = SYSTEM_ERRORS[errnoOf(error) ?? ""] ?? [];
  if (!what) return undefined;
  return new Refusal("unavailable", `${what} (${messageOf(error)}), so this stopped, perhaps partway.`, [
    `${remedy}. Then look at how things stand, and try again.`,
  ]);
}

export function describeFailure(error: unknown, surface: Surface = NO_ACTS): Failure {
  const refusal = refusalIn(error);
  if (!refusal) return { code: "internal", message: messageOf(error) };
  const { code, problem, advice } = refusal;
  const message = withAdvice(problem, advice, surface);
  return advice.length > 0 ? { code, message, problem, advice } : { code, message };
}

/** Rebuilds the error that another process sent. */
export function errorFrom({ code, message, problem, advice }: Omit<Failure, "code"> & { code?: unknown }): Error {
  const known = REFUSAL_CODES.find((candidate) => candidate === code);
  return known ? new Refusal(known, problem ?? message, advice) : new Error(message);
}
