import { type Child, toHtml } from "./jsx/jsx-runtime.ts";

/** No inline script or style, and nothing from another site. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join("; ");

export const HEADERS = {
  "content-security-policy": POLICY,
  "x-content-type-options": "nosniff",
  // With no-referrer, a browser would post forms with the Origin "null", which is refused.
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

const HTML_HEADERS = { ...HEADERS, "content-type": "text/html; charset=utf-8" };

export function documentResponse(document: Child, status = 200): Response {
  return new Response(`<!doctype html>${toHtml(document)}`, { status, headers: HTML_HEADERS });
}

export function fragmentResponse(fragment: Child, headers: Record<string, string> = {}): Response {
  return new Response(toHtml(fragment), { headers: { ...HTML_HEADERS, ...headers } });
}

export function redirect(location: string, headers: Record<string, string> = {}): Response {
  return new Response(null, { status: 303, headers: { ...HEADERS, ...headers, location } });
}

export function textResponse(text: string): Response {
  return new Response(text, { headers: { ...HEADERS, "content-type": "text/plain; charset=utf-8" } });
}
