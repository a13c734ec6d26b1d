import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, run } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { messageOf, offline, onEachEngine, project, verdicts } from "./support.js";

const sources = (orders = "{ contract: orders.yml, inputs: data/orders*.csv }") => `
sources:
  - name: raw
    tables:
      - name: orders
        meta: { crivo: ${orders} }
        columns: [{ name: id, tests: [unique] }]
      - name: shops
        config: { meta: { crivo: { contract: shops.yml, inputs: [data/shops.csv] } } }
      - name: returns
        meta: { crivo: { contract: returns.yml, inputs: data/returns/* } }
`;

const FILES = {
  "models/sources.yml": sources(),
  "models/totals.sql": "select cast(sum(amount) as integer) as total from {{ source('raw', 'orders') }}",
  "models/other.sql": "select 1 as one",
  "shops.yml": "{ name: shops, schema: raw, mode: replace, columns: { shop: { type: text } } }",
  "orders.yml": `{ name: orders, key: id, breaker: { max_quarantined: 1 },
    columns: { id: { type: integer }, shop: { type: text, references: shops }, amount: { type: integer } } }`,
  "data/shops.csv": "shop\na\n",
  "data/orders1.csv": "id,shop,amount\n1,a,10\n2,a,20\n3,z,40\n",
};

onEachEngine((engine) => {
  test("build loads sources in the order of their references, and only what is new", async () => {
    const { projectDir, query } = await project(engine, FILES);
    const { code, stdout } = await crivo(["build"], { cwd: projectDir });
    expect(stdout).toMatch(
      /OK loaded source raw\.shops .*OK loaded source raw\.orders \.+ \[3 read, 2 published, 1 quarantined in/s,
    );
    expect(stdout).toContain("data/orders1.csv:4");
    expect([code, stdout.match(/PASS=.*/)?.[0]]).toEqual([0, "PASS=5 WARN=0 ERROR=0 SKIP=0 NO-OP=0 TOTAL=5"]);
    const { results } = JSON.parse(readFileSync(join(projectDir, "target/run_results.json"), "utf8"));
    expect(
      results.find((result) => result.unique_id === "source.shop.raw.orders").adapter_response,
    ).toMatchObject({
      code: "published",
      read: 3,
      published: 2,
      quarantined: 1,
    });
    expect(await query("select dq_source, cast(dq_line as integer) as line from quarantine.orders")).toEqual([
      { dq_source: "data/orders1.csv", line: 4 },
    ]);

    writeFileSync(join(projectDir, "data/orders2.csv"), "id,shop,amount\n4,a,100\n");
    expect(verdicts(await run({ projectDir }))).toEqual({ other: "success", totals: "success" });
    expect(await query("select total from dw.totals")).toEqual([{ total: 30 }]);
    const second = await build({ projectDir, select: ["+totals"] });
    expect(messageOf(second, "raw.shops")).toBe("unchanged, 1 row");
    expect(messageOf(second, "raw.orders")).toBe("1 read, 1 published, 0 quarantined");
    expect(await query("select total from dw.totals")).toEqual([{ total: 130 }]);
    expect(messageOf(await build({ projectDir }), "raw.orders")).toBe("unchanged, 3 rows");
  });

  test("a tripped or refused source skips what depends on it, and nothing else", async () => {
    const { projectDir } = await project(engine, {
      ...FILES,
      "data/orders1.csv": "id,shop,amount\n1,a,x\n2,a,y\n",
    });
    const tripped = await build({ projectDir });
    const skipped = { other: "success", totals: "skipped", source_unique_raw_orders_id: "skipped" };
    expect(verdicts(tripped)).toEqual({ ...skipped, "raw.shops": "success", "raw.orders": "error" });
    expect(messageOf(tripped, "raw.orders")).toMatch(
      /2 of 2 rows \(100%\) failed.*crivo load .*orders\.yml FILE/s,
    );

    writeFileSync(join(projectDir, "data/shops.csv"), "store\na\n");
    const refused = await build({ projectDir });
    expect(verdicts(refused)).toEqual({ ...skipped, "raw.shops": "error", "raw.orders": "skipped" });
    expect(messageOf(refused, "raw.shops")).toContain(
      "data/shops.csv:1: no row names the contract's columns",
    );
  });

  if (engine === "postgres")
    test("the gate loads as the profile's role", async () => {
      const { projectDir, query } = await project(engine, FILES);
      const path = join(projectDir, "profiles.yml");
      const profiles = JSON.parse(readFileSync(path, "utf8"));
      const { dev } = profiles.shop.outputs;
      dev.role = `"Loader of ${dev.dbname}"`;
      writeFileSync(path, JSON.stringify(profiles));
      await query(`create role ${dev.role}; grant create on database "${dev.dbname}" to ${dev.role}`);
      expect(verdicts(await build({ projectDir }))).toMatchObject({ totals: "success" });
      expect(
        await query(
          "select tableowner::text from pg_tables where tablename = 'shops' and schemaname = 'raw'",
        ),
      ).toEqual([{ tableowner: `Loader of ${dev.dbname}` }]);
    });

  test("a table that another loader made is not replaced", async () => {
    const { projectDir, query } = await project(engine, FILES);
    await query("create schema raw; create table raw.shops as select 'mine' as shop");
    expect(messageOf(await build({ projectDir }), "raw.shops")).toMatch(
      /did not create.*remove the source's input files/s,
    );
    expect(await query("select shop from raw.shops")).toEqual([{ shop: "mine" }]);
  });
});

test("the manual's source is loaded", async () => {
  const { projectDir } = await project("duckdb", {
    "models/sources.yml": /^sources:[^`]*/m.exec(readFileSync("docs/models.md", "utf8"))[0],
    "contracts/orders.yml": "{ name: orders, columns: { id: { type: integer } } }",
    "data/orders/1.csv": "id\n1\n",
  });
  expect(messageOf(await build({ projectDir }), "raw.orders")).toBe("1 read, 1 published, 0 quarantined");
});

test("build prints what a source's load left out or assumed", async () => {
  const { projectDir } = await project("duckdb", {
    "models/sources.yml":
      "sources: [{ name: raw, tables: [{ name: orders, meta: { crivo: { contract: orders.yml, inputs: data/* } } }] }]",
    "orders.yml": "{ name: orders, columns: { day: { type: date }, note: { type: text, optional: true } } }",
    "data/1.csv": "day\n31/01/2026\n",
    "data/2.csv.part": "day\n",
  });
  const { code, stdout } = await crivo(["build"], { cwd: projectDir });
  expect(stdout).toContain("Undeclared formats: day %d/%m/%Y.");
  expect(stdout).toContain('Optional columns that an input lacks, and that are NULL in its rows: "note".');
  expect(stdout).toContain("Left out, as hidden or still being written: data/2.csv.part.");
  expect(code).toBe(0);
});

test.each([
  [
    "{ contract: orders.yml, input: data/* }",
    'source raw.orders: meta.crivo takes "contract", "inputs" and "optional"',
  ],
  ["{ contract: shops.yml, inputs: data/* }", "it reads raw.orders, but shops.yml loads raw.shops"],
  ["{ contract: gone.yml, inputs: data/* }", "gone.yml"],
  ["{ contract: orders.yml, inputs: data/* }", 'Give the DuckDB target a "path" that is a file'],
])("%s stops the build before any node", async (meta, message) => {
  const projectDir = offline({ ...FILES, "models/sources.yml": sources(meta) });
  await expect(build({ projectDir })).rejects.toThrow(message);
});
