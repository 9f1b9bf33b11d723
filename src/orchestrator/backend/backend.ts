import type { CommandName, InputOf, OutputOf } from "../../engine/contract/commands/index.ts";
import { Refusal } from "../../host/refusal.ts";
import type { FleetWorker } from "../shapes.ts";

/** A limit on hangs. The slowest honest call is a launch, which waits for the repo's setup command. */
export const CALL_TIMEOUT_MS = 30 * 60_000;

/** The orchestrator's only way to the engine. Every implementation passes one contract suite. */
export interface CosawBackend extends AsyncDisposable {
  /** Rejects with the engine's own `Refusal`, or with `unavailable` if the engine gave no answer. */
  call<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>>;
}

export interface FleetBackend extends CosawBackend {
  /** Those that have shown life within the last lease. */
  workers(): Promise<FleetWorker[]>;
}

export function noAnswer(name: CommandName, cause: string): Refusal {
  return new Refusal(
    "unavailable",
    `cosaw-mcp gave no answer to ${name} (${cause}). It may have taken effect, so look before you repeat it.`,
  );
}
