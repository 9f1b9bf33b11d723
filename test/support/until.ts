/** Waits for a signal from another process, and returns it. The deadline only turns a hang into a message. */
export async function until<T>(what: string, probe: () => T | Promise<T>, deadlineMs = 90_000) {
  const deadline = Date.now() + deadlineMs;
  for (;;) {
    const value = await probe();
    if (value) return value as NonNullable<T>;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await Bun.sleep(40);
  }
}
