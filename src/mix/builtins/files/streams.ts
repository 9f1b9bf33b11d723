import { errnoOf } from "../../../host/refusal.ts";
import type { ScriptHost, Stream } from "../../host.ts";
import { systemReason } from "../../paths.ts";
import { perScript } from "../../resources.ts";
import { decodeUtf8 } from "../../values/unicode.ts";
import { MixBytes } from "../../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, MANY, takes } from "../builtin.ts";
import { blocksFrom, gather, NEWLINE } from "./reading.ts";

/** What `readline` has read beyond its line. */
const unreadOf = perScript<{ bytes: Buffer }>(() => ({ bytes: Buffer.alloc(0) }));

function* inputBlocks(host: ScriptHost, limit = MANY): Generator<Buffer> {
  const unread = unreadOf(host);
  const first = unread.bytes.subarray(0, limit);
  unread.bytes = unread.bytes.subarray(first.length);
  yield first;
  yield* blocksFrom((block) => host.read(block), limit - first.length);
}

function* blocksOfLine(host: ScriptHost): Generator<Buffer> {
  for (const block of inputBlocks(host)) {
    const end = block.indexOf(NEWLINE) + 1;
    yield end === 0 ? block : block.subarray(0, end);
    if (end === 0) continue;
    unreadOf(host).bytes = block.subarray(end);
    return;
  }
}

function readLine(args: Arguments, host: ScriptHost): string {
  if (args.has(0)) host.write("stdout", args.text(0));
  return args.attempt(() => decodeUtf8(gather(blocksOfLine(host)))).replace(/\r?\n$/, "");
}

function writing(stream: Stream): Builtin {
  return takes([1, MANY], (args, host) => {
    const contents = args.values.map((_, index) => args.content(index));
    try {
      for (const content of contents) host.writeBytes(stream, content);
      return null;
    } catch (error) {
      throw args.error(systemReason(error), errnoOf(error) === "EPIPE" ? "IO_BROKEN_PIPE" : "IO_WRITE_FAILED");
    }
  });
}

export const STREAMS: BuiltinTable = {
  readline: takes([0, 1], readLine),
  read_stdin: takes(0, (args, host) => args.attempt(() => decodeUtf8(gather(inputBlocks(host))))),
  read_stdin_bytes: takes([0, 1], (args, host) => {
    const limit = args.has(0) ? args.integerWithin(0, 0) : MANY;
    return new MixBytes(args.attempt(() => gather(inputBlocks(host, limit))));
  }),
  write_stdout: writing("stdout"),
  write_stderr: writing("stderr"),
  print_raw: writing("stdout"),
  eprint_raw: writing("stderr"),
};
