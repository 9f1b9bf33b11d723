import { expect } from "bun:test";
import type { Browser, BrowserContextOptions, Locator } from "playwright-core";
import { SignIn } from "../../../src/orchestrator/dashboard/sign-in.ts";
import { seriousViolations } from "../../support/browser.ts";
import { createSandbox, type SandboxOptions } from "../../support/sandbox.ts";
import { quietPort } from "../support/ports.ts";
import { startOrchestrator } from "../support/process.ts";

/** Only turns a hang into a message. */
const PATIENCE_MS = 90_000;

/** Runs in each page. A notice of success goes by itself, so a slow test could miss it. */
function keepNotices() {
  window.notices = [];
  addEventListener("DOMContentLoaded", () => {
    const notice = document.getElementById("notice");
    if (notice)
      new MutationObserver(() => window.notices.push(notice.textContent)).observe(notice, { childList: true });
  });
}

/** A sandbox, the orchestrator as a process in it, and a browser that has followed the sign-in link. */
export async function openDashboard(browser: Browser, options: SandboxOptions, device: BrowserContextOptions = {}) {
  await using stack = new AsyncDisposableStack();
  const box = stack.use(await createSandbox(options));
  const env = { COSAW_WORKSPACES: box.repo, ...box.env, COSAW_PORT: quietPort() };
  const api = stack.use(await startOrchestrator(env));
  // Without motion, an idle page costs no processor time.
  const context = stack.use(await browser.newContext({ baseURL: api.url, reducedMotion: "reduce", ...device }));
  context.setDefaultTimeout(PATIENCE_MS);
  /** Whatever any tab logs or throws. A breach of the page's policy is logged too. */
  const complaints: string[] = [];
  context.on("console", (message) => complaints.push(message.text()));
  context.on("weberror", (error) => complaints.push(String(error.error())));
  await context.addInitScript(keepNotices);
  const page = await context.newPage();
  await page.goto(new SignIn(api.token).link(api.url));
  const resources = stack.move();

  /** By keyboard, once it could be clicked: an update can move a control from under a mouse button that is down. */
  async function activate(control: Locator) {
    await control.click({ trial: true });
    // A page shows before its scripts have run.
    await page.waitForLoadState();
    await control.press("Enter");
  }

  return {
    box,
    api,
    context,
    page,
    complaints,
    startAgain: async () => resources.use(await startOrchestrator(env)),
    /** Returns once the orchestrator has answered, so that the next action cannot overtake this one. */
    async press(name: string) {
      const answered = page.waitForResponse((response) => response.request().method() === "POST");
      await Promise.all([answered, activate(page.getByRole("button", { name, exact: true }))]);
    },
    /** Returns once the link's page has loaded. */
    async follow(link: Locator) {
      const href = await link.getAttribute("href");
      await activate(link);
      await page.waitForURL(href);
    },
    hasSaid: (text: string) => page.waitForFunction((text) => window.notices.join().includes(text), text),
    /** Waits for the status in the page's heading. */
    becomes: (status: string) => page.locator(".title .status", { hasText: status }).waitFor(),
    connection: (state: string, tab = page) => tab.locator(`#connection[data-state=${state}]`).waitFor(),
    /** In light on a desktop, and in dark on a phone. */
    async expectAccessible() {
      await page.waitForLoadState();
      for (const [colorScheme, width] of [
        ["dark", 360],
        ["light", 1280],
      ]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 720 });
        // The charts take their new size in the next frame.
        await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
        expect(await seriousViolations(page)).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
      }
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
