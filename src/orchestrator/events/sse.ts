/** Bun and most proxies cut a connection that stays quiet for ten seconds or more. */
const HEARTBEAT_MS = 5000;
const RECONNECT_MS = 1000;
export const MAX_QUEUED_BYTES = 1024 * 1024;

export interface SseMessage {
  id?: number;
  event?: string;
  data: string;
}

/** Sends text that `sseFrame` made. */
export type Send = (frames: string) => void;

export function sseFrame({ id, event, data }: SseMessage): string {
  const head = (id === undefined ? "" : `id: ${id}\n`) + (event ? `event: ${event}\n` : "");
  return `${head}data: ${data.replace(/\r\n|[\r\n]/g, "\ndata: ")}\n\n`;
}

/**
 * A Server-Sent Events response with heartbeats. `open` starts the sending, and what it returns is disposed
 * when the client goes. A client that falls too far behind is cut off, and can resume with Last-Event-ID.
 */
export function sseResponse(open: (send: Send, end: () => void) => Disposable): Response {
  const resources = new DisposableStack();
  const start = (queue: ReadableStreamDefaultController<Uint8Array>): void => {
    const send: Send = (frames) => {
      if (resources.disposed || frames === "") return;
      if ((queue.desiredSize ?? 0) > 0) return queue.enqueue(Buffer.from(frames));
      // Not at once: `open` may still be running, and what it returns must be disposed too.
      queueMicrotask(() => resources.dispose());
      // Closing would keep the backlog in memory until the client had read it.
      queue.error();
    };
    send(`retry: ${RECONNECT_MS}\n\n`);
    const end = (): void => {
      if (!resources.disposed) queue.close();
      resources.dispose();
    };
    resources.use(open(send, end));
    resources.adopt(setInterval(send, HEARTBEAT_MS, ": heartbeat\n\n"), clearInterval);
  };
  const body = new ReadableStream<Uint8Array>(
    { start, cancel: () => resources.dispose() },
    new ByteLengthQueuingStrategy({ highWaterMark: MAX_QUEUED_BYTES }),
  );
  return new Response(body, {
    headers: { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" },
  });
}
