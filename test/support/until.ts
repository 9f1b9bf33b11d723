const PAUSE_MS = { least: 40, most: 1000 };

/** Waits for a signal from another process, and returns it. The deadline only turns a hang into a message. */
export async function until<T>(what: string, probe: () => T | Promise<T>, deadlineMs = 90_000) {
  const deadline = Date.now() + deadlineMs;
  for (;;) {
    const began = performance.now();
    const value = await probe();
    if (value) return value as NonNullable<T>;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    // A probe that starts programs would otherwise take the CPU from what it waits for.
    await Bun.sleep(Math.min(PAUSE_MS.most, PAUSE_MS.least + 2 * (performance.now() - began)));
  }
}
