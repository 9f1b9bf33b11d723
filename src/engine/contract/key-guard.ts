import { Refusal } from "../../host/refusal.ts";

/** Nobody reads a new dialog and decides in less. */
const READING_MS = 2000;

/** For surfaces that update themselves, where the second tap of a double one would answer the dialog that came next. */
export class KeyGuard {
  private readonly lastPress = new Map<string, { needId: string; at: number }>();

  admit(session: string, needId: string, now = Date.now()): void {
    const last = this.lastPress.get(session);
    if (last && last.needId !== needId && now - last.at < READING_MS) {
      throw new Refusal(
        "conflict",
        `${session} has only just moved on, so no key was pressed. Look at its screen first.`,
      );
    }
    this.lastPress.set(session, { needId, at: now });
  }
}
