import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { defineContract, demo, load, report } from "../../src/index.js";
import {
  hasBrowser,
  hasFirefox,
  inView,
  launch,
  launchFirefox,
  open,
  PHONE,
  WIDE,
} from "../support/browser.js";
import { freshDestination, hasPostgres } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { troubledLoads, troubledProject } from "./scenes.js";

let loads: string;
let built: string;
beforeAll(async () => {
  if (!hasBrowser && !hasFirefox) return;
  [loads, built] = await Promise.all([freshDestination("folder").then(troubledLoads), troubledProject()]);
});

/** Follows the first screen's link to a problem. */
const follow = (page, subject) => page.locator(".problem", { hasText: subject }).first().click();

/** Filters the rules of the table `sales`, and opens the one that is left. */
async function openRule(page, rule) {
  await follow(page, "sales");
  await page.locator(":target").getByRole("searchbox").fill(rule);
  const item = page.locator(":target [data-list] details:visible");
  if ((await item.getAttribute("open")) === null) await item.locator("summary").click();
  await item.evaluate((element) => element.scrollIntoView());
  return item;
}

async function expectFirstScreenOfBuild(page) {
  expect(await inView(page, ".verdict, .areas a")).toEqual([
    "3 failures",
    "Loads 8 tables: 8 passed",
    "Build 2 failed, 5 skipped, 95 passed",
    "Freshness 1 of 2 sources fresh",
  ]);
  expect((await inView(page, ".problem b")).sort()).toEqual([
    "int_stores_for_finance_with_history",
    "int_visits_weekly_with_history",
    "raw.orders",
  ]);
}

async function expectFirstScreenOfLoads(page) {
  const [subjects, statuses] = [await inView(page, ".problem b"), await inView(page, ".problem .badge")];
  expect(subjects.map((subject, index) => `${subject}: ${statuses[index]}`).sort()).toEqual([
    "prices: tripped",
    "sales: published with a warning",
    "sales: rows in quarantine",
    "stock: refused",
    "suppliers: refused",
    "visits: published with a warning",
  ]);
}

async function expectPathsInView(page) {
  await openRule(page, "amount.gt");
  expect((await inView(page, ":target .place")).slice(0, 3)).toEqual([
    "north/sales.csv:2",
    "south/sales.csv:2",
    "west.zip/rural/sales.csv:2",
  ]);
  expect((await inView(page, ":target .blamed")).slice(0, 3)).toEqual(["-9", "-7", "-8"]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
}

async function expectReadableGraph(page) {
  await page.locator(".models").evaluate((element) => element.scrollIntoView());
  expect(await inView(page, ".node.bad .name")).not.toEqual([]);
  const overflowing = await page
    .locator(".graph:visible .node")
    .evaluateAll((nodes) =>
      nodes.filter(
        (node) =>
          node.querySelector(".name").getBBox().width + 11 > node.querySelector("rect").getBBox().width,
      ),
    );
  expect(overflowing).toEqual([]);
  await page.locator(".node .name:visible", { hasText: "int_visits_weekly" }).click();
  expect(await page.locator("article:visible").innerText()).toMatch(
    /One row for each <b>store<\/b> and week.\s+Built from\s+int_visits_daily\w+\s+Used by\s+int_visits_monthly\w+\s+id\s+The store's number/,
  );
  expect(await page.locator(".models > .graph path.chosen").count()).toBe(2);
}

describe.skipIf(!hasFirefox)("in Firefox", () => {
  test("the first screen, the filter, the samples and the graph work on a phone", async () => {
    const browser = await launchFirefox();
    try {
      const [first, second] = [await open(browser, built, PHONE), await open(browser, loads, PHONE)];
      await expectFirstScreenOfBuild(first.page);
      await expectReadableGraph(first.page);
      await expectFirstScreenOfLoads(second.page);
      await expectPathsInView(second.page);
      expect([...first.complaints, ...second.complaints]).toEqual([]);
    } finally {
      await browser.close();
    }
  });
});

describe.skipIf(!hasBrowser)("in Chromium", () => {
  let browser: Awaited<ReturnType<typeof launch>>;
  let demoReport: string;
  beforeAll(async () => {
    [browser, { report: demoReport }] = await Promise.all([launch(), demo(join(folder(), "demo"))]);
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(() => browser?.close());

  const pageOf = async (path, options = {}) => (await open(browser, path, { ...PHONE, ...options })).page;

  test.each([WIDE, PHONE])(
    "a failed build and a stale source come before eight good loads, even after compile: %j",
    async (size) => {
      await expectFirstScreenOfBuild(await pageOf(built, size));
    },
  );

  test.each([WIDE, PHONE])("refusals, trips and a warned drift are on the first screen: %j", async (size) => {
    await expectFirstScreenOfLoads(await pageOf(loads, size));
  });

  test("a failed test leads to its model, its rows and the next step, also without scripts", async () => {
    const page = await pageOf(built, { javaScriptEnabled: false });
    await follow(page, "int_visits_weekly");
    expect(await inView(page, ":target :is(summary b, td, pre)")).toEqual([
      "int_visits_weekly_with_history",
      "4711",
      "2",
      "crivo build --select int_visits_weekly_with_history+",
    ]);
    expect((await page.locator(".skipped dd").innerText()).replaceAll(/int_|_with_history/g, "")).toBe(
      "products_by_region, products_for_finance, visits_by_region, visits_for_finance, visits_monthly",
    );
    await page.locator(".node:visible", { hasText: "int_visits_daily" }).click();
    expect(await page.locator("article:visible").innerText()).toContain("One row for each day.");
  });

  test("a stale source leads to its age and its limit", async () => {
    const page = await pageOf(built);
    await follow(page, "raw.orders");
    expect(await inView(page, ":target :is(.prose, pre)")).toEqual([
      "Its newest row was 4 days old; warn_after is 1 day, and error_after is 2 days.",
      "crivo source freshness",
    ]);
  });

  test.each([WIDE, PHONE])(
    "the graph opens on red, with whole names, and descriptions beside it: %j",
    async (size) => {
      const page = await pageOf(built, size);
      await expectReadableGraph(page);
      await page.getByText("The whole graph: 108 nodes").click();
      await page.locator(".models details .graph").evaluate((element) => element.scrollIntoView());
      await expect
        .poll(() => inView(page, "details .node.bad .name"))
        .toEqual(["int_visits_weekly_with_history"]);
    },
  );

  test("a refusal after a good load leads to its cause, and back to the first screen", async () => {
    const page = await pageOf(loads);
    await follow(page, "stock");
    expect(await inView(page, ":target :is(h2, .callout)")).toEqual([
      "stock refused",
      expect.stringMatching(/^Nothing was published. \S*day2.csv:1: .*"id".*Next: Correct the file/),
    ]);
    await page.locator(":target").getByRole("link", { name: "Overview" }).click();
    expect(await inView(page, ".verdict")).toEqual(["3 failures and 3 warnings"]);
  });

  test("a trip on drift says that nothing was published, how far it moved and what to do", async () => {
    const page = await pageOf(loads);
    await follow(page, "prices");
    const [callout] = await inView(page, ":target .callout");
    expect(callout).toMatch(
      /^Nothing was published.*1,200, against a usual 12: it rose by a factor of 100.*--accept/,
    );
    expect(await inView(page, ":target .tile")).toEqual([
      "Read3",
      "Published0 3 good, held back",
      "Bad0 0%",
      "From earlier loads2 + 0 in quarantine",
    ]);
    expect(await page.locator(":target").innerText()).not.toMatch(/passes/i);
  });

  test("a null share is shown as measured, not as its floor", async () => {
    const page = await pageOf(loads);
    await follow(page, "visits");
    expect(await inView(page, ":target .prose")).toEqual([
      expect.stringContaining("is 50%, against a usual 1% or less"),
    ]);
    const titles = await page.locator(":target figure:has(.level) .run title").allTextContents();
    expect(titles.map((title) => title.split(": ")[1])).toEqual(["null share 0%", "null share 50%"]);
  });

  test("the filter takes a rule's printed name, and files of one name are told apart on a phone", async () => {
    await expectPathsInView(await pageOf(loads));
  });

  test("a rule on two late columns shows their values", async () => {
    const page = await pageOf(loads);
    await openRule(page, "in_order");
    expect(await inView(page, ":target .blamed")).toEqual(["77", "33"]);
  });

  test("spaces that cannot be seen are marked", async () => {
    const page = await pageOf(loads);
    await openRule(page, "currency.in");
    expect(await inView(page, ":target .blamed mark")).toEqual(["space", "NBSP", "ZWSP"]);
  });

  test("a rule that only warns shows a row that was published", async () => {
    const page = await pageOf(loads);
    await openRule(page, "score.max");
    expect(await inView(page, ":target :is(td, .caption)")).toEqual([
      "north/sales.csv:9",
      "102",
      "1 of 1 published row. Another rule kept out 1 more",
    ]);
  });

  test("a table's history has its merges, replays and undos", async () => {
    const page = await pageOf(loads);
    await page.getByRole("link", { name: "customers" }).click();
    expect(await page.locator(":target .event .badge").allInnerTexts()).toEqual([
      "undone",
      "withdrawn",
      "replayed",
      "merged",
    ]);
    expect(await page.locator(":target .event").nth(1).innerText()).toContain("1 inserted, 1 updated");
  });

  test.each(["light", "dark"])(
    "every badge has a contrast of 4.5 or more in the %s theme",
    async (colorScheme) => {
      const ratios = await (await pageOf(loads, { colorScheme })).locator(".badge").evaluateAll((badges) => {
        const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
        const luminance = (...layers) => {
          for (const colour of layers) Object.assign(canvas, { fillStyle: colour }).fillRect(0, 0, 1, 1);
          const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
            (byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4,
          );
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        return badges.map((badge) => {
          const { color, backgroundColor } = getComputedStyle(badge);
          const behind = getComputedStyle(badge.closest(".card, body")).backgroundColor;
          const ratio = luminance(color) / luminance(behind, backgroundColor);
          return Math.max(ratio, 1 / ratio);
        });
      });
      expect(ratios.length).toBeGreaterThan(20);
      expect(Math.min(...ratios)).toBeGreaterThanOrEqual(4.5);
    },
  );

  test.skipIf(!hasPostgres)("a report from PostgreSQL shows the same", async () => {
    const page = await pageOf(await troubledLoads(await freshDestination("postgres")));
    await expectFirstScreenOfLoads(page);
    await expectPathsInView(page);
  });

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
    expect(await page.locator("#table-0 h2").innerText()).toBe(`${name} rows in quarantine`);
    expect(await page.locator("#table-0 pre").first().innerText()).toContain(`export ''\\''><u id=x>' --on`);
    expect([await page.locator("img, u").count(), await page.locator("script").count()]).toEqual([0, 1]);
    await page.getByRole("link", { name: "second" }).click();
    expect(await page.locator(":target h2").innerText()).toBe("second published");
    expect(complaints).toEqual([]);
  });
});
