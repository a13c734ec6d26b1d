import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const PROGRAM = process.env.CRIVO_TEST_CHROMIUM ?? "/usr/bin/chromium";

/** CI skips no test, so there a missing browser fails. */
export const hasBrowser = existsSync(PROGRAM) || process.env.CI !== undefined;

export function launch() {
  return chromium.launch({ executablePath: PROGRAM, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
}

/** Opens a file offline. `complaints` gathers console messages, errors, dialogs and any other request. */
export async function open(browser, path, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const url = pathToFileURL(path).href;
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && complaints.push(request.url()));
  await page.goto(url);
  return { page, complaints };
}
