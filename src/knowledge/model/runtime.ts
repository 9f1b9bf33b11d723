import { dlopen, FFIType } from "bun:ffi";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { writeAtomically } from "../../host/files.ts";
import { bundledLibrary } from "./bundled-library.ts";

export type Runtime = typeof import("onnxruntime-node");

const RTLD_NOW = 2;

function cString(text: string): Buffer {
  return Buffer.from(`${text}\0`);
}

/** The system's loader cannot read inside a binary. The name holds the bundler's hash of the content. */
function unpacked(library: string, cacheFolder: string): string {
  const path = join(cacheFolder, "runtime", basename(library));
  if (!existsSync(path)) writeAtomically(path, readFileSync(library), { durable: true });
  return path;
}

/** Why there is no ONNX Runtime here, if there is none. */
export async function missingRuntime(): Promise<string | undefined> {
  try {
    if (await bundledLibrary()) return undefined;
    return `ONNX Runtime has no build for ${process.platform}-${process.arch}.`;
  } catch {
    // npm drops an optional package whose install script fails, and this one's needs the internet.
    return "ONNX Runtime is not installed. Install COSAW again, with npm's --ignore-scripts.";
  }
}

export async function loadRuntime(cacheFolder: string): Promise<Runtime> {
  const { symbols: libc } = dlopen(process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6", {
    setenv: { args: [FFIType.ptr, FFIType.ptr, FFIType.i32], returns: FFIType.i32 },
    dlopen: { args: [FFIType.ptr, FFIType.i32], returns: FFIType.ptr },
    dlerror: { returns: FFIType.cstring },
  });
  // The runtime reports usage to its maker unless told not to, and it cannot see changes to process.env.
  libc.setenv(cString("ORT_DISABLE_TELEMETRY"), cString("1"), 1);
  const library = Bun.isStandaloneExecutable && (await bundledLibrary());
  // Once the library is loaded, the addon that links it finds it by name.
  if (library && !libc.dlopen(cString(unpacked(library, cacheFolder)), RTLD_NOW)) {
    throw new Error(String(libc.dlerror()));
  }
  return import("onnxruntime-node");
}
