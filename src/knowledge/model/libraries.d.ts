/** A native library imported as a file: its path, inside the binary once compiled. */
declare module "onnxruntime-node/bin/*" {
  const path: string;
  export default path;
}
