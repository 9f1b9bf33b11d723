const HEARTBEAT_MS = 15_000;
/** MCP wants each figure above the last. A step this small does that without overtaking the work's own count. */
const LEAST_STEP = 1e-6;

interface Step {
  progress: number;
  total?: number;
  message: string;
}

/** The progress of one call. It is repeated for as long as the call runs, since clients cut one that stays silent. */
export class Progress implements Disposable {
  private last: Step = { progress: 0, message: "Still working" };
  private readonly heartbeat: Timer;

  constructor(
    private readonly send: (step: Step) => void,
    heartbeatMs = HEARTBEAT_MS,
  ) {
    this.heartbeat = setInterval(() => this.report(this.last.message, 0, this.last.total), heartbeatMs);
  }

  report(message: string, done = Math.floor(this.last.progress) + 1, total?: number): void {
    this.last = { progress: Math.max(done, this.last.progress + LEAST_STEP), total, message };
    this.send(this.last);
  }

  [Symbol.dispose](): void {
    clearInterval(this.heartbeat);
  }
}
