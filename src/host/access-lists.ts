import { dlopen, FFIType, type Library } from "bun:ffi";
import { LIBC } from "./libc.ts";

const { i32, i64_fast, ptr, u64 } = FFIType;
const CALLS = {
  getxattr: { args: [ptr, ptr, ptr, u64], returns: i64_fast },
  fsetxattr: { args: [i32, ptr, ptr, u64, i32], returns: i32 },
  fremovexattr: { args: [i32, ptr], returns: i32 },
} as const;

const ATTRIBUTE = Buffer.from("system.posix_acl_access\0");
const LARGEST_ATTRIBUTE = 64 * 1024;

let library: Library<typeof CALLS> | undefined;

/** On Linux, gives an open file the POSIX access list of another, or none if that has none. */
export function copyAccessList(from: string, descriptor: number): void {
  if (process.platform !== "linux") return;
  library ??= dlopen(LIBC, CALLS);
  const { getxattr, fsetxattr, fremovexattr } = library.symbols;
  const list = Buffer.alloc(LARGEST_ATTRIBUTE);
  const size = getxattr(Buffer.from(`${from}\0`), ATTRIBUTE, list, list.length);
  // The folder's default may have given the new file one.
  if (size < 0) fremovexattr(descriptor, ATTRIBUTE);
  else if (fsetxattr(descriptor, ATTRIBUTE, list, size, 0) !== 0) throw new Error("its access list cannot be kept");
}
