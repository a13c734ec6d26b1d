import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { defineContract, demo, load, report } from "../../src/index.js";
import { hasBrowser, launch, open } from "../support/browser.js";
import { file, folder } from "../support/files.js";

describe.skipIf(!hasBrowser)("in Chromium", () => {
  let browser: Awaited<ReturnType<typeof launch>>;
  let demoReport: string;
  beforeAll(async () => {
    [browser, { report: demoReport }] = await Promise.all([launch(), demo(join(folder(), "demo"))]);
  });
  afterAll(() => browser?.close());

  const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

  test("the demo's report shows the run, and its controls work", async () => {
    const { page, complaints } = await open(browser, demoReport);
    expect(await page.locator(".tile dd").allInnerTexts()).toEqual([
      "10,000",
      "9,798",
      "202 2%",
      "9,798 + 202 in quarantine",
    ]);
    expect(await page.locator("figure h4").allInnerTexts()).toEqual([
      "Rows per run",
      "Share of bad rows",
      "amount drift steady",
      "amount outliers",
      "amount in good rows",
    ]);
    expect(await page.locator(".level.bad").count()).toBe(1);
    expect(await page.locator("circle.warn").count()).toBe(35);

    await page.getByRole("searchbox").fill("CURRENCY");
    expect(await page.locator("summary:visible").count()).toBe(1);
    expect(await page.locator(".blamed:visible").count()).toBe(0);
    await page.locator("summary:visible").click();
    expect(await page.locator(".blamed:visible").allInnerTexts()).toEqual(Array(5).fill("XYZ"));
    await page.getByRole("searchbox").fill("no such rule");
    expect(await page.getByText("Nothing matches.").isVisible()).toBe(true);

    expect(await background(page)).toBe("rgb(246, 247, 249)");
    await page.getByRole("button", { name: "Light / dark" }).click();
    expect(await background(page)).toBe("rgb(14, 17, 22)");
    expect(complaints).toEqual([]);
  });

  test("it fits a phone, and follows the phone's theme", async () => {
    const { page, complaints } = await open(browser, demoReport, {
      viewport: { width: 360, height: 740 },
      colorScheme: "dark",
    });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await background(page)).toBe("rgb(14, 17, 22)");
    expect(complaints).toEqual([]);
  });

  test("markup in cells and names stays text", async () => {
    const cells = ["<img src=x onerror=alert(1)>", "</td></table><script>alert(2)</script>", "<!--", "&lt;"];
    const [to, name] = [join(folder(), "<u>"), "'><u id=x>"];
    const contract = defineContract({
      name,
      columns: { [name]: { type: "integer", zscore: { value: 1, name }, drift: true } },
      breaker: { max_quarantined: "100%" },
    });
    await load(contract, file("<u>.csv", [name, 2].join("\n")), { to });
    await load(contract, file("<u>.csv", [name, 1, 2, 9, ...cells].join("\n")), { to, batch: name });
    await load({ ...contract, name: "second" }, file("in.csv", `${name}\n1`), { to });
    const { page, complaints } = await open(
      browser,
      (await report({ on: to, out: join(to, "r.html") })).file,
    );
    expect(await page.locator("details[open] .blamed").allInnerTexts()).toEqual(cells);
    expect(await page.locator("h2").first().innerText()).toBe(`${name} published`);
    expect([await page.locator("img, u").count(), await page.locator("script").count()]).toEqual([0, 1]);
    await page.getByRole("link", { name: "second" }).click();
    expect(await page.locator(":target h2").innerText()).toBe("second published");
    expect(complaints).toEqual([]);
  });
});
