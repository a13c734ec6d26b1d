import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, report, sendAlert } from "../../src/index.js";
import { layOut } from "../../src/report/html/layout.js";
import { project } from "../models/support.js";
import { hasBrowser, launch, open } from "../support/browser.js";
import { crivo } from "../support/cli.js";
import { folder } from "../support/files.js";
import { readJUnit } from "../support/junit.js";
import { webhook } from "../support/webhook.js";

const FILES = {
  "seeds/people.csv": "id,name\n1,private\n1,private",
  "models/passing.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('people') }}",
  "models/staged.sql": "select * from {{ ref('passing') }}",
  "models/mart.sql": "select * from {{ ref('staged') }}",
  "models/broken.sql":
    "{{ config(materialized='table') }} select cast(name as integer) from {{ ref('people') }}",
  "models/schema.yml":
    "models: [{ name: staged, columns: [{ name: name, data_tests: [unique, not_null] }] }]",
};

test("build --alert and --junit tell what failed", async () => {
  const [{ projectDir }, { url, posts }] = [await project("duckdb", FILES), await webhook()];
  expect((await crivo(["build", "--alert", url, "--junit", "j.xml"], { cwd: projectDir })).code).toBe(1);
  expect(posts.map(({ text }) => text.split("\n"))).toEqual([
    [
      "crivo: the build of shop failed: 3 passed, 0 warned, 2 failed, 1 skipped",
      "• model broken: error",
      "• test unique_staged_name: fail, 1 row",
    ],
  ]);
  expect(JSON.stringify(posts)).not.toContain("private");
  const { totals, cases } = readJUnit(readFileSync(join(projectDir, "j.xml"), "utf8"));
  expect(totals).toMatchObject({ tests: "6", failures: "1", errors: "1", skipped: "1" });
  expect(cases).toContainEqual([
    "models/schema.yml",
    "unique_staged_name",
    "failure",
    expect.stringContaining("Got 1 result"),
  ]);

  expect(
    (await crivo(["test", "-s", "test_name:not_null", "--junit", "j.xml"], { cwd: projectDir })).code,
  ).toBe(0);
  expect(readJUnit(readFileSync(join(projectDir, "j.xml"), "utf8")).cases).toEqual([
    ["models/schema.yml", "not_null_staged_name"],
  ]);
  expect(await sendAlert(url, await build({ projectDir, select: ["people"] }))).toEqual({ sent: false });
});

test.skipIf(!hasBrowser)("the report colours the graph by result", async () => {
  const { projectDir } = await project("duckdb", FILES);
  await build({ projectDir });
  const { file } = await report({ projectDir, out: join(projectDir, "r.html") });
  expect(readFileSync(file, "utf8")).not.toContain("private");
  const browser = await launch();
  try {
    const { page, complaints } = await open(browser, file, { viewport: { width: 360, height: 740 } });
    const boxes = await page
      .locator(".node")
      .evaluateAll((nodes) =>
        nodes.map((node) => [
          node.firstChild.textContent,
          `${node.classList[1]}: ${node.lastChild.textContent}`,
        ]),
      );
    expect(Object.fromEntries(boxes)).toEqual({
      people: "good: seed",
      passing: "idle: ephemeral",
      staged: "bad: view · 1 test failed",
      mart: "idle: view · skipped",
      broken: "bad: table · error",
    });
    await page.getByRole("searchbox").fill("unique");
    await page.locator("summary:visible").click();
    expect(await page.locator("pre:visible").innerText()).toContain("Got 1 result");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(complaints).toEqual([]);
  } finally {
    await browser.close();
  }
});

test("a project that was never built says so", async () => {
  await expect(report({ projectDir: folder() })).rejects.toThrow('Run "crivo build" first');
});

test("a node stands right of its furthest parent, and in line with its own", () => {
  const graph = { a: [], b: [], y: ["b"], z: ["a"], end: ["a", "y"] };
  const places = layOut(Object.entries(graph).map(([id, parents]) => ({ id, parents })));
  expect(["z", "y", "end"].map((id) => places.get(id))).toEqual([
    { column: 1, row: 0 },
    { column: 1, row: 1 },
    { column: 2, row: 0.5 },
  ]);
});

test("a build that passes still tells of the rows that its gate quarantined", async () => {
  const { projectDir } = await project("duckdb", {
    "t.yml": "{ name: t, schema: raw, breaker: { max_quarantined: 1 }, columns: { k: { type: integer } } }",
    "in.csv": "k\n1\nprivate",
    "models/s.yml":
      "sources: [{ name: raw, tables: [{ name: t, meta: { crivo: { contract: t.yml, inputs: in.csv } } }] }]",
  });
  const { url, posts } = await webhook();
  await sendAlert(url, await build({ projectDir }));
  expect(posts[0].text.split("\n").slice(1)).toEqual(["t: 1 of 2 rows quarantined (50%)", "• k.type: 1"]);
  expect(JSON.stringify(posts)).not.toContain("private");
});
