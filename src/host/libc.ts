/** The system's C library, for the few calls that Bun lacks. */
export const LIBC = process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6";
