import { dlopen, FFIType } from "bun:ffi";
import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { LIBC } from "./libc.ts";

const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;
const RETRY_MS = 15;
const MAX_INTERRUPTIONS = 100;

/** An exclusive flock(2). The kernel releases it when its process dies, however it dies. */
export interface Lock extends Disposable {}

let flockCall: ((descriptor: number, operation: number) => number) | undefined;

function flock(descriptor: number, operation: number): boolean {
  flockCall ??= dlopen(LIBC, {
    flock: { args: [FFIType.i32, FFIType.i32], returns: FFIType.i32 },
  }).symbols.flock;
  return flockCall(descriptor, operation) === 0;
}

function openLockFile(path: string): { descriptor: number; lock: Lock } {
  mkdirSync(dirname(path), { recursive: true });
  const descriptor = openSync(path, "a");
  return { descriptor, lock: { [Symbol.dispose]: () => closeSync(descriptor) } };
}

/** Blocks until it holds the lock on an open file; closing the file releases it. */
export function lockDescriptor(descriptor: number, path: string): void {
  // A signal interrupts a blocked flock, and errno is out of FFI's reach: only persistence means failure.
  for (let attempt = 0; attempt < MAX_INTERRUPTIONS; attempt++) {
    if (flock(descriptor, LOCK_EX)) return;
  }
  throw new Error(`Cannot lock ${path}: its filesystem does not support flock. Use a local disk.`);
}

export function tryLockDescriptor(descriptor: number, shared: boolean): boolean {
  return flock(descriptor, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB);
}

/** For short, synchronous sections. It blocks the thread and is not re-entrant. */
export function withLock<T>(path: string, section: () => T): T {
  const { descriptor, lock } = openLockFile(path);
  using _held = lock;
  lockDescriptor(descriptor, path);
  return section();
}

export function tryLock(path: string): Lock | undefined {
  const { descriptor, lock } = openLockFile(path);
  if (flock(descriptor, LOCK_EX | LOCK_NB)) return lock;
  lock[Symbol.dispose]();
  return undefined;
}

/** For locks held across awaits: waiting leaves the event loop free. */
export async function acquireLock(path: string, signal?: AbortSignal): Promise<Lock> {
  for (;;) {
    signal?.throwIfAborted();
    const lock = tryLock(path);
    if (lock) return lock;
    await Bun.sleep(RETRY_MS);
  }
}

export function isLocked(path: string): boolean {
  using lock = tryLock(path);
  return lock === undefined;
}

/** Like `isLocked`, for a caller that may not write there. A lock file that does not exist is held by nobody. */
export function isHeld(path: string): boolean {
  if (!existsSync(path)) return false;
  const descriptor = openSync(path, "r");
  using _open = { [Symbol.dispose]: () => closeSync(descriptor) };
  return !flock(descriptor, LOCK_SH | LOCK_NB);
}

/** Takes a lock for as long as this process lives, on a file that it may only read. It gives up if another keeps it. */
export function holdForGood(path: string): void {
  const descriptor = openSync(path, "r");
  // `isHeld` takes it for an instant.
  for (let attempt = 0; attempt < 20 && !flock(descriptor, LOCK_EX | LOCK_NB); attempt++) Bun.sleepSync(RETRY_MS);
}
