/** A failure that still has a result to give, as `run` does for a failed workflow. */
export class FailedWith extends Error {
  constructor(
    readonly output: unknown,
    message: string,
  ) {
    super(message);
  }
}
