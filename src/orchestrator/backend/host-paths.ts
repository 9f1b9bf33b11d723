import { Refusal } from "../../host/refusal.ts";
import type { PathMap } from "../workspace/path-map.ts";
import type { CosawBackend } from "./backend.ts";

/** The same backend, whose failures name paths as the caller knows them. */
export function withHostPaths(backend: CosawBackend, paths: PathMap): CosawBackend {
  return {
    call: (name, input) =>
      backend.call(name, input).catch((error: unknown) => {
        if (error instanceof Refusal) throw new Refusal(error.code, paths.toHostIn(error.problem), error.advice);
        if (error instanceof Error) error.message = paths.toHostIn(error.message);
        throw error;
      }),
    [Symbol.asyncDispose]: () => backend[Symbol.asyncDispose](),
  };
}
