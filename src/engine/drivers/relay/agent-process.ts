import { type Environment, start } from "../../../host/program.ts";

const KEPT_WORDS = 16_000;
const ENDINGS = ["SIGHUP", "SIGTERM"] as const;

/** Its message is the agent's own, and may be empty. */
export class EarlyExit extends Error {
  constructor(
    words: string,
    readonly status: number,
  ) {
    super(words);
  }
}

/** While this is held, a signal that would end the relay ends its agent, and so lets the relay tidy up. */
export function passEndingsTo(child: Pick<Bun.Subprocess, "kill">): Disposable {
  const pass = (): void => child.kill("SIGKILL");
  for (const name of ENDINGS) process.on(name, pass);
  return {
    [Symbol.dispose]() {
      for (const name of ENDINGS) process.off(name, pass);
    },
  };
}

/** Starts an agent whose complaints would spoil the pane. The last of them are kept, to say why it exited. */
export function startAgent(command: readonly string[], env: Environment) {
  const child = start(command, { env, stdin: "pipe", stdout: "pipe", stderr: "pipe" });
  let words = "";
  const listen = async (): Promise<void> => {
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream()))
      words = (words + text).slice(-KEPT_WORDS);
  };
  const heard = listen();

  /** For what has to finish before the agent is ready. */
  async function whileAlive<T>(work: Promise<T>): Promise<T> {
    const died = child.exited.then(async (code): Promise<never> => {
      // Something that it started may hold the pipe open.
      await Promise.race([heard, Bun.sleep(200)]);
      throw new EarlyExit(Bun.stripANSI(words).trim(), code);
    });
    // Its death also breaks the connection, and its own words say more.
    const explained = work.catch((error) => Promise.race([died, Bun.sleep(300).then(() => Promise.reject(error))]));
    return Promise.race([explained, died]);
  }
  return { child, whileAlive };
}
