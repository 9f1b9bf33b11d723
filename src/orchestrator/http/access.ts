import { createHash, timingSafeEqual } from "node:crypto";
import { quote } from "../../operation/validate.ts";
import { Denial } from "../denial.ts";
import type { Settings } from "../settings.ts";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

/** In constant time. Hashing first makes the lengths equal, so that not even the length leaks. */
export function isSecret(offered: string, secret: string): boolean {
  return timingSafeEqual(digest(offered), digest(secret));
}

/** An entry without a port allows any, since a container's port is often published as another. */
function isListed(host: string, entries: readonly string[]): boolean {
  return entries.includes(host) || entries.includes(host.replace(/:\d+$/, ""));
}

/**
 * Keeps web pages out. A page that rebinds its own name to this address fails the Host check, and one that
 * calls this address directly fails the Origin check.
 */
export function checkAddress({ headers, url }: Request, settings: Pick<Settings, "host" | "allowedHosts">): void {
  const host = (headers.get("host") ?? URL.parse(url)?.host ?? "").toLowerCase();
  if (!URL.canParse(url) || !isListed(host, [...LOOPBACK_NAMES, settings.host, ...settings.allowedHosts])) {
    throw new Denial("forbidden", `The Host ${quote(host)} is not allowed. Add it to COSAW_ALLOWED_HOSTS.`);
  }
  const origin = headers.get("origin");
  if (origin === null) return;
  const originHost = URL.parse(origin)?.host;
  // Another port of localhost is another site. A listed name is this one, behind a proxy that rewrites Host.
  if (originHost === host || (originHost && settings.allowedHosts.includes(originHost))) return;
  throw new Denial("forbidden", `The Origin ${quote(origin)} is another site, and may not call this one.`);
}

export function bearerOf({ headers }: Request): string {
  return headers.get("authorization")?.match(/^Bearer +(.*)$/i)?.[1] ?? "";
}

export function checkBearer(request: Request, ...tokens: string[]): void {
  const offered = bearerOf(request);
  if (tokens.some((token) => isSecret(offered, token))) return;
  throw new Denial(
    "unauthorized",
    "Send the header Authorization: Bearer <token>. The token is COSAW_TOKEN if that is set, else the file token in COSAW_HOME.",
  );
}
