import { afterAll, setDefaultTimeout } from "bun:test";
import { removeScratch } from "./scratch.ts";

// A limit on hangs, not a measure of speed: these tests start real programs on hosts that may be busy.
setDefaultTimeout(120_000);
afterAll(removeScratch);
