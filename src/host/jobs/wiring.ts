import { dlopen, FFIType } from "bun:ffi";
import { closeSync, constants, fstatSync, ftruncateSync, openSync, statSync } from "node:fs";
import { LIBC } from "../libc.ts";
import type { Input, Output, Stage } from "./job.ts";

type Target = number | "ignore";

export interface Wired {
  stage: Stage;
  stdio: [Target | Uint8Array, Target, Target];
  /** Our ends of the streams that are captured. */
  readers: { stdout?: number; stderr?: number };
}

const { pipe } = dlopen(LIBC, { pipe: { args: [FFIType.ptr], returns: FFIType.i32 } }).symbols;

/** The descriptors of one job. All are opened before any program starts, and before any file is emptied. */
export class Wiring implements Disposable {
  private readonly theirs = new DisposableStack();
  private readonly ours = new DisposableStack();
  private readonly toEmpty: number[] = [];
  private readonly outputsByFile = new Map<string, number>();

  connect(stages: readonly Stage[]): Wired[] {
    let upstream: number | undefined;
    const wired = stages.map((stage, index): Wired => {
      const stdin = upstream ?? this.input(stage.stdin);
      const isLast = index === stages.length - 1;
      const [reader, stdout] = isLast ? this.output(stage.stdout, 1) : this.pipe(this.theirs);
      const [errorReader, stderr] = stage.stderr === "stdout" ? [undefined, stdout] : this.output(stage.stderr, 2);
      upstream = reader;
      const readers = { stdout: isLast ? reader : undefined, stderr: errorReader };
      return { stage, stdio: [stdin, stdout, stderr], readers };
    });
    for (const descriptor of this.toEmpty) if (fstatSync(descriptor).isFile()) ftruncateSync(descriptor);
    return wired;
  }

  /** Closes our copies of what the programs hold, without which no pipe would end or break. */
  handOver(): void {
    this.theirs.dispose();
  }

  [Symbol.dispose](): void {
    this.theirs.dispose();
    this.ours.dispose();
  }

  private input(input: Input): Target | Uint8Array {
    if (typeof input === "string") return input === "inherit" ? 0 : "ignore";
    return "bytes" in input ? input.bytes : this.open(input.file, constants.O_RDONLY);
  }

  private output(output: Output, inherited: number): [reader: number | undefined, target: Target] {
    if (output === "capture") return this.pipe(this.ours);
    if (typeof output === "string") return [undefined, output === "inherit" ? inherited : "ignore"];
    const flags = constants.O_WRONLY | constants.O_CREAT | (output.append ? constants.O_APPEND : 0);
    const descriptor = this.firstOnSameFile(this.open(output.file, flags, output.mode));
    if (!output.append) this.toEmpty.push(descriptor);
    return [undefined, descriptor];
  }

  /** Streams that go to one file share a descriptor. With a position each, they would write over one another. */
  private firstOnSameFile(descriptor: number): number {
    const { dev, ino } = fstatSync(descriptor, { bigint: true });
    return this.outputsByFile.getOrInsert(`${dev} ${ino}`, descriptor);
  }

  /** Bun's own "pipe" is a socket, whose writer may get an error where it expects SIGPIPE. */
  private pipe(readerOwner: DisposableStack): [reader: number, writer: number] {
    const ends = new Int32Array(2);
    if (pipe(ends) !== 0) throw new Error("cannot make a pipe: too many files are open");
    const [reader = -1, writer = -1] = ends;
    return [readerOwner.adopt(reader, closeSync), this.theirs.adopt(writer, closeSync)];
  }

  private open(path: string, flags: number, mode?: number): number {
    // Opening one waits for its other end, which no deadline could interrupt.
    if (statSync(path, { throwIfNoEntry: false })?.isFIFO()) {
      throw new Error(`'${path}' is a named pipe. Have a shell redirect to it or from it`);
    }
    return this.theirs.adopt(openSync(path, flags, mode), closeSync);
  }
}
