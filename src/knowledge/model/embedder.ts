import type { Call } from "../../operation/operation.ts";

/** A sentence-embedding model. Its vectors have length 1. */
export interface Embedder {
  name: string;
  /** Changes whenever the vectors would. */
  id: string;
  embedQuery(text: string): Promise<Float32Array>;
  embedPassage(heading: string, text: string): Promise<Float32Array>;
}

/** Why there is no model, as whole sentences. */
export interface NoModel {
  unavailable: string;
}

/** Loads the model at first use. With `patienceMs`, it answers by then and goes on loading. */
export type EmbedderSource = (call: Call, patienceMs?: number) => Promise<Embedder | NoModel>;

export const WITHOUT_MODEL: EmbedderSource = async () => ({ unavailable: "This program loads no model." });
