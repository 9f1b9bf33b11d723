import { Refusal } from "../../host/refusal.ts";
import type { CosawBackend, FleetBackend } from "./backend.ts";

/** Where a workflow runs: on this host, or on whichever worker took it. */
export type Origin = "local" | "fleet";

/** Each workflow is stored with its origin, and every later call about it goes to that backend. */
export class Backends implements AsyncDisposable {
  /** Set when there is a fleet. Its commands take a repository's URL as their `repo`. */
  fleet?: FleetBackend;

  constructor(readonly local: CosawBackend) {}

  of(origin: Origin): CosawBackend {
    const backend = this[origin];
    if (backend) return backend;
    throw new Refusal("unavailable", "That workflow runs on a fleet. Set COSAW_NATS_URL to reach it.");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.local[Symbol.asyncDispose](), this.fleet?.[Symbol.asyncDispose]()]);
  }
}
