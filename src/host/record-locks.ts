import { dlopen, FFIType } from "bun:ffi";
import { LIBC } from "./libc.ts";

const F_OFD_SETLK = 37;
const F_RDLCK = 0;
const F_WRLCK = 1;
const STRUCT_FLOCK_BYTES = 32;

let fcntl: ((descriptor: number, command: number, lock: Int16Array) => number) | undefined;

/** Tries for an fcntl(2) lock on a whole file. It belongs to the open file, so closing another does not release it. */
export function tryRecordLock(descriptor: number, shared: boolean): boolean {
  // fcntl is variadic, which FFI cannot call on Apple's processors.
  if (process.platform !== "linux") throw new Error("record locks work only on Linux. Use flock");
  fcntl ??= dlopen(LIBC, { fcntl: { args: [FFIType.i32, FFIType.i32, FFIType.ptr], returns: FFIType.i32 } }).symbols
    .fcntl;
  // The type comes first, and zero in every other field means the whole file.
  const lock = new Int16Array(STRUCT_FLOCK_BYTES / Int16Array.BYTES_PER_ELEMENT);
  lock[0] = shared ? F_RDLCK : F_WRLCK;
  return fcntl(descriptor, F_OFD_SETLK, lock) === 0;
}
