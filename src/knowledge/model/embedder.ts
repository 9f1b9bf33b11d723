import type { Call } from "../../operation/operation.ts";

/** A sentence-embedding model. Its vectors have length 1. */
export interface Embedder {
  name: string;
  /** Changes whenever the vectors would. */
  id: string;
  embedQuery(text: string): Promise<Float32Array>;
  embedPassage(heading: string, text: string): Promise<Float32Array>;
}

/** The default model's `id`. Each model has its own scale of cosines, and a brief's bar was measured on this one's. */
export const CALIBRATED_MODEL_ID = "10253068674639627928-11134852680946819985-6861651362505110557";

/** Why there is no model, as whole sentences. */
export interface NoModel {
  unavailable: string;
}

/** Loads the model at first use. An urgent caller may be told not to wait for a download. */
export type EmbedderSource = (call: Call, urgency?: "urgent") => Promise<Embedder | NoModel>;

export const WITHOUT_MODEL: EmbedderSource = async () => ({ unavailable: "This program loads no model." });
