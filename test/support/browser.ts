import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const CHROMIUM = process.env.CRIVO_TEST_CHROMIUM ?? "/usr/bin/chromium";
const FIREFOX = process.env.CRIVO_TEST_FIREFOX ?? "/usr/bin/firefox-esr";

/** CI skips no test, so there a missing browser fails. */
export const hasBrowser = existsSync(CHROMIUM) || process.env.CI !== undefined;
export const hasFirefox = existsSync(FIREFOX) || process.env.CI !== undefined;

export const WIDE = { viewport: { width: 1280, height: 720 } };
export const PHONE = { viewport: { width: 360, height: 740 } };

/** Both browsers start with no background traffic, and can look up no host. */
export function launch() {
  return chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
}

/** The channel drives an unpatched Firefox. Playwright is held at a version whose commands Firefox ESR knows. */
export function launchFirefox() {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: FIREFOX,
    firefoxUserPrefs: {
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
      "dom.push.connection.enabled": false,
      "datareporting.healthreport.uploadEnabled": false,
    },
  });
}

/** Opens a file. `complaints` gathers console messages, errors, dialogs and any other request. */
export async function open(browser, path, options = {}) {
  const page = await browser.newPage({ offline: browser.browserType() === chromium, ...options });
  const url = pathToFileURL(path).href;
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && complaints.push(request.url()));
  await page.goto(url);
  return { page, complaints };
}

/** The text of each match that is whole on the screen: not scrolled away, cut off or covered. */
export function inView(page, selector: string): Promise<string[]> {
  return page.locator(selector).evaluateAll((elements) =>
    elements
      .filter((element) => {
        const lines = [...element.getClientRects()];
        const shows = (x, y) => element.contains(document.elementFromPoint(x, y));
        return (
          lines.length > 0 &&
          lines.every(
            ({ left, right, top, bottom }) => shows(left + 4, top + 4) && shows(right - 4, bottom - 4),
          )
        );
      })
      .map((element) => element.textContent.replace(/\s+/g, " ").trim()),
  );
}
