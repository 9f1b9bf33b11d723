import { Type } from "typebox";
import type { Surface } from "../../host/advice.ts";
import { describeFailure } from "../../host/failure.ts";
import type { RefusalCode } from "../../host/refusal.ts";
import { REST } from "../advice.ts";
import { Denial, type DenialCode } from "../denial.ts";

type FailureCode = RefusalCode | DenialCode | "internal";

const STATUSES: Record<FailureCode, number> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  unsupported_media_type: 415,
  internal: 500,
  unavailable: 503,
};

export const FailureBody = Type.Object({
  error: Type.Object({ code: Type.Enum(Object.keys(STATUSES)), message: Type.String() }),
});

export interface Failure {
  status: number;
  code: FailureCode;
  message: string;
}

export function failureOf(error: unknown, surface: Surface = REST): Failure {
  const { code, message } = error instanceof Denial ? error : describeFailure(error, surface);
  return { status: STATUSES[code], code, message };
}

export function failureResponse({ status, code, message }: Failure): Response {
  const headers = code === "unauthorized" ? { "www-authenticate": "Bearer" } : undefined;
  return Response.json({ error: { code, message } }, { status, headers });
}
