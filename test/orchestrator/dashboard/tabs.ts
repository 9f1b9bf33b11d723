import { expect } from "bun:test";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { SignIn } from "../../../src/orchestrator/dashboard/sign-in.ts";
import { seriousViolations } from "../../support/browser.ts";
import { createSandbox, type SandboxOptions } from "../../support/sandbox.ts";
import { startOrchestrator } from "../support/process.ts";

/** Only turns a hang into a message. */
const PATIENCE_MS = 90_000;

/** A sandbox, the orchestrator as a process in it, and a browser that has followed the sign-in link. */
export async function openDashboard(browser: Browser, options: SandboxOptions, device: BrowserContextOptions = {}) {
  await using stack = new AsyncDisposableStack();
  const box = stack.use(await createSandbox(options));
  const env = { ...box.env, COSAW_WORKSPACES: box.repo };
  const api = stack.use(await startOrchestrator(env));
  // Without motion, an idle page costs no processor time.
  const context = stack.use(await browser.newContext({ baseURL: api.url, reducedMotion: "reduce", ...device }));
  context.setDefaultTimeout(PATIENCE_MS);
  /** Whatever any tab logs or throws. A breach of the page's policy is logged too. */
  const complaints: string[] = [];
  context.on("console", (message) => complaints.push(message.text()));
  context.on("weberror", (error) => complaints.push(String(error.error())));
  const page = await context.newPage();
  await page.goto(new SignIn(api.token).link(api.url));
  const resources = stack.move();

  return {
    box,
    api,
    context,
    page,
    complaints,
    startAgain: async () => resources.use(await startOrchestrator({ ...env, COSAW_PORT: new URL(api.url).port })),
    press: (name: string | RegExp) => page.getByRole("button", { name, exact: true }).click(),
    /** Waits for the status in the page's heading. */
    becomes: (status: string) => page.locator(".title .status", { hasText: status }).waitFor(),
    connection: (state: string, tab = page) => tab.locator(`#connection[data-state=${state}]`).waitFor(),
    /** In light on a desktop, and in dark on a phone. */
    async expectAccessible() {
      for (const [colorScheme, width] of [
        ["dark", 360],
        ["light", 1280],
      ]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 720 });
        expect(await seriousViolations(page)).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
      }
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
