import { existsSync, readFileSync } from "node:fs";
import { chromium, type Page } from "playwright-core";
import { refuseInFastLoop } from "./fast-loop.ts";

const BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
const AXE = readFileSync(Bun.resolveSync("axe-core/axe.min.js", import.meta.dir), "utf8");

function findBrowser() {
  const found = [process.env.COSAW_TEST_BROWSER, ...BROWSERS].map((name) => name && Bun.which(name)).find(Boolean);
  if (found || existsSync(MAC_CHROME)) return found || MAC_CHROME;
  throw new Error("Chromium was not found. Run: sh scripts/setup.sh chromium, or set COSAW_TEST_BROWSER.");
}

export function launchBrowser() {
  refuseInFastLoop("a browser");
  return chromium.launch({
    executablePath: findBrowser(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

/** What axe finds serious or critical, each with the elements at fault. */
export async function seriousViolations(page: Page) {
  // Through the debugger, since the page's policy refuses an added script.
  await page.evaluate(`${AXE};0`);
  const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"], preload: false }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html.slice(0, 160)).join(" | ")}`);
}
