import { connect, type NetConnectOpts } from "node:net";
import { createInterface } from "node:readline";
import { ownCommand } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import { type BusMessage, UNDELIVERED } from "../../mix/host.ts";
import type { ScriptFailure } from "../../mix/report.ts";
import { type Bus, BusFailure, type CallOptions, errorOfReply, RC_ERROR, valueOfReply } from "../bus/bus.ts";
import { type Answer, type Job, type Request, RUNNER_COMMAND } from "./channel.ts";
import type { Launch } from "./supervise.ts";

const ACKNOWLEDGED: Answer = { rc: 0, result: null };

async function call(bus: Bus, message: BusMessage, options: CallOptions): Promise<Answer> {
  const reply = await bus.call(message, options);
  return { rc: reply.rc, result: reply.rc >= RC_ERROR ? errorOfReply(reply) : valueOfReply(reply) };
}

/** One run of the embedded engine: this program again, with its Bus traffic going through our client. */
export class EmbeddedRun implements Launch {
  readonly command = [...ownCommand(), RUNNER_COMMAND];
  /** The error that ended the script, if one did. */
  failure?: ScriptFailure;

  constructor(
    private readonly job: Job,
    private readonly bus: Bus,
  ) {}

  serve(descriptor: number): Disposable {
    const ended = new AbortController();
    const socket = connect({ fd: descriptor } as unknown as NetConnectOpts);
    const tell = (message: Job | Answer): void => void socket.write(`${JSON.stringify(message)}\n`);
    const lines = createInterface({ input: socket });
    lines.on("line", async (line) => tell(await this.answer(line, ended.signal)));
    // A runner that was killed breaks the socket, and its exit says all there is to say.
    for (const emitter of [socket, lines]) emitter.on("error", () => {});
    tell(this.job);
    return {
      [Symbol.dispose]() {
        ended.abort();
        socket.destroy();
      },
    };
  }

  private async answer(line: string, signal: AbortSignal): Promise<Answer> {
    try {
      const request = JSON.parse(line) as Request;
      if (request.kind === "send") {
        return await call(this.bus, request.message, { timeoutMs: request.timeoutMs, signal });
      }
      if (request.kind === "emit") await this.bus.send(request.message);
      else this.failure = request.failure;
      return ACKNOWLEDGED;
    } catch (error) {
      if (error instanceof BusFailure) return { rc: UNDELIVERED[error.kind], result: error.message };
      return { refused: messageOf(error) };
    }
  }
}
