import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { blake3 } from "@noble/hashes/blake3.js";
import type { ScriptHost } from "../../host.ts";
import { MixBytes, MixMap, type Value } from "../../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "../builtin.ts";
import { onPath } from "../files/on-path.ts";
import { blocksOf } from "../files/reading.ts";

const ALGORITHMS = ["sha256", "blake3", "md5", "sha1"];

function digestOf(algorithm: string, blocks: Iterable<Buffer>): Buffer {
  const hasher = algorithm === "blake3" ? blake3.create() : createHash(algorithm);
  for (const block of blocks) hasher.update(block);
  return Buffer.from(hasher.digest());
}

/** Hex, or bytes if the options at that index ask for them. */
function presented(args: Arguments, index: number, digest: Buffer): Value {
  return args.options(index, ["raw"]).bool("raw") ? new MixBytes(digest) : digest.toString("hex");
}

function hashing(algorithm: string): Builtin {
  return takes([1, 2], (args) => presented(args, 1, digestOf(algorithm, [args.content(0)])));
}

function hashFile(args: Arguments, host: ScriptHost): Value {
  const optionsAt = args.values.length === 2 && args.value(1) instanceof MixMap ? 1 : 2;
  const algorithm = optionsAt === 2 && args.has(1) ? args.text(1) : "sha256";
  if (!ALGORITHMS.includes(algorithm))
    throw args.error(`unknown algorithm '${algorithm}': use ${ALGORITHMS.join(", ")}`);
  const digest = onPath(args, host, (path) => digestOf(algorithm, blocksOf(path)));
  return presented(args, optionsAt, digest);
}

export const HASHES: BuiltinTable = {
  hash_sha256: hashing("sha256"),
  hash_blake3: hashing("blake3"),
  hash_md5: hashing("md5"),
  hash_sha1: hashing("sha1"),
  hash_file: takes([1, 3], hashFile),
  hmac_sha256: takes([2, 3], (args) => {
    const mac = createHmac("sha256", args.content(0)).update(args.content(1));
    return presented(args, 2, mac.digest());
  }),
  constant_time_eq: takes(2, (args) => {
    const [left, right] = [args.content(0), args.content(1)];
    return left.length === right.length && timingSafeEqual(left, right);
  }),
};
