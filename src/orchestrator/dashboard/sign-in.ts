import { createHmac } from "node:crypto";
import { bearerOf, isSecret } from "../http/access.ts";

const SESSION_SECONDS = 30 * 24 * 60 * 60;
export const TOKEN_PARAMETER = "token";

/**
 * Who may use the dashboard. The link and the cookie both derive from the API's token, so they outlive a restart,
 * end when the token changes, and do not reveal it.
 */
export class SignIn {
  /** Browsers share cookies between ports, so each orchestrator on a host needs a name of its own. */
  private readonly cookieName: string;

  /** For a tab that asks again before its browser has dropped the cookie. */
  private readonly ended = new Set<string>();

  constructor(private readonly token: string) {
    this.cookieName = `cosaw_${this.sign("cookie").slice(0, 8)}`;
  }

  link(url: string): string {
    return `${url}/?${TOKEN_PARAMETER}=${this.sign("link")}`;
  }

  /** Takes the link's token, or the API's. */
  accepts(offered: string): boolean {
    return isSecret(offered, this.sign("link")) || isSecret(offered, this.token);
  }

  /** Names the browser that sent the request, if it is signed in. */
  visitorOf(request: Request): string | undefined {
    if (isSecret(bearerOf(request), this.token)) return "bearer";
    const session = new Bun.CookieMap(request.headers.get("cookie") ?? "").get(this.cookieName) ?? "";
    const expires = Number.parseInt(session, 10);
    const isCurrent = expires > Date.now() && !this.ended.has(session);
    return isCurrent && isSecret(session, this.sessionUntil(expires)) ? session : undefined;
  }

  /** The Set-Cookie header that begins a session. */
  begin(request: Request): string {
    return this.cookie(request, this.sessionUntil(Date.now() + SESSION_SECONDS * 1000), SESSION_SECONDS);
  }

  end(request: Request): string {
    this.ended.add(this.visitorOf(request) ?? "");
    return this.cookie(request, "", 0);
  }

  private cookie({ headers }: Request, value: string, maxAge: number): string {
    const secure = headers.get("x-forwarded-proto") === "https";
    // Lax, so that a link from a notification opens signed in. No GET changes anything.
    const options = { httpOnly: true, sameSite: "lax", path: "/", maxAge, secure } as const;
    return new Bun.Cookie(this.cookieName, value, options).serialize();
  }

  private sessionUntil(expires: number): string {
    return `${expires}.${this.sign(`session ${expires}`)}`;
  }

  private sign(purpose: string): string {
    return createHmac("sha256", this.token).update(purpose).digest("hex").slice(0, 40);
  }
}
