import type { Operation } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";

export const mixOperations: Operation<CosmixContext>[] = [];
