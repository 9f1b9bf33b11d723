// biome-ignore-all lint/style/noRestrictedImports: this bin/ is the package's, and no layer of ours.

/** The bundler settles these conditions for its target, so a binary carries its own platform's library only. */
export async function bundledLibrary(): Promise<string | undefined> {
  if (process.platform === "linux" && process.arch === "x64") {
    const library = await import("onnxruntime-node/bin/napi-v6/linux/x64/libonnxruntime.so.1", {
      with: { type: "file" },
    });
    return library.default;
  }
  if (process.platform === "linux" && process.arch === "arm64") {
    const library = await import("onnxruntime-node/bin/napi-v6/linux/arm64/libonnxruntime.so.1", {
      with: { type: "file" },
    });
    return library.default;
  }
  if (process.platform === "darwin" && process.arch === "arm64") {
    const library = await import("onnxruntime-node/bin/napi-v6/darwin/arm64/libonnxruntime.1.dylib", {
      with: { type: "file" },
    });
    return library.default;
  }
}
