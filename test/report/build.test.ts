import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { build, defineContract, erase, load, report, sendAlert, sourceFreshness } from "../../src/index.js";
import { project } from "../models/support.js";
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

const textOf = async (options) =>
  readFileSync((await report({ ...options, out: join(folder(), "r.html") })).file, "utf8")
    .replace(/.*<body>|<script>.*/gs, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ");

test("the report keeps a failure until its node runs again, and shows cells only with the destination", async () => {
  const { projectDir, address: on } = await project("duckdb", FILES);
  await build({ projectDir });
  await build({ projectDir, select: ["people"] });
  const text = await textOf({ projectDir });
  expect(text).toContain("2 failures Build 2 failed, 1 skipped, 3 passed");
  for (const box of [
    "people seed",
    "passing ephemeral",
    "staged view · 1 test failed",
    "mart view · skipped",
    "broken table · error",
  ])
    expect(text).toContain(box);
  expect(text).toContain("Its rows are left out: make the report with --on DEST");
  expect(text).not.toContain("private");
  expect(await textOf({ projectDir, on })).toContain("unique_field n_records private 2");

  const contract = defineContract({ name: "t", columns: { name: { type: "text" } } });
  await load(contract, [{ name: "private" }, { name: "other" }], { to: on });
  await erase("t", { on, match: { name: "private" }, projectDir });
  const erased = await textOf({ projectDir, on });
  expect(erased).toContain("Its rows are left out: a value was erased after this run.");
  expect(erased).not.toContain("private");

  writeFileSync(join(projectDir, "seeds/people.csv"), "id,name\n1,7\n2,8");
  await build({ projectDir, exclude: ["mart"], fullRefresh: true });
  expect(await textOf({ projectDir })).toContain("shop incomplete A build skipped 1 node");
  await build({ projectDir, select: ["mart"] });
  expect(await textOf({ projectDir })).toContain("Nothing is wrong Build 6 passed");
});

test("a failed unit test is in the report, as is a source whose check is older than its limit", async () => {
  const { projectDir, query } = await project("duckdb", {
    "models/one.sql": "select 1 as n",
    "models/s.yml": `
      unit_tests: [{ name: is_two, model: one, given: [], expect: { rows: [{ n: 2 }] } }]
      sources:
        - { name: raw, schema: main, tables: [{ name: t, config: { loaded_at_field: now(), freshness: { warn_after: { count: 1, period: hour } } } }] }`,
  });
  await query("create table t as select 1 as n");
  await build({ projectDir });
  expect(await textOf({ projectDir })).toMatch(/Freshness Not checked one test failed is_two did not pass/);
  await sourceFreshness({ projectDir });
  expect(await textOf({ projectDir })).toContain("1 of 1 source fresh");
  vi.useFakeTimers({ now: Date.now() + 3 * 86_400_000, toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  expect(await textOf({ projectDir })).toMatch(
    /raw.t not checked lately .*? 3 days ago; warn_after is 1 hour/,
  );
});

test("a project that was never built says so", async () => {
  await expect(report({ projectDir: folder() })).rejects.toThrow('Run "crivo build" first');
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
