export type DenialCode = "unauthorized" | "forbidden" | "too_large" | "unsupported_media_type";

/** A request that the orchestrator turns away by its own rules, before the engine hears of it. */
export class Denial extends Error {
  override readonly name = "Denial";

  constructor(
    readonly code: DenialCode,
    message: string,
  ) {
    super(message);
  }
}
