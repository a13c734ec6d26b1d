import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { check, exportQuarantine, load, recipe, replay, sql } from "../../src/index.js";
import { onEachDestination, psql } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

// Release 0.1.0 wrote the fixtures from `inputs`: it loaded shops, loaded monday as a named batch and
// tuesday as an unnamed one, replayed a correction of sale 2, and ran the recipe. Never write them again.
const fixture = (name) => join(import.meta.dirname, "fixtures/format-1", name);
const input = (name) => fixture(`inputs/${name}`);
const [SHOPS, SALES] = [input("shops.yml"), input("sales.yml")];
const rows = async (on, query) => (await sql(query, { on })).map((row) => Object.values(row).join(" "));

onEachDestination((fresh, kind) => {
  test("what 0.1.0 wrote opens whole, and takes a retry, a replay and a new batch", async () => {
    const to = await fresh();
    if (kind === "folder") cpSync(fixture("folder"), to, { recursive: true });
    else if (kind === "duckdb") writeFileSync(to, gunzipSync(readFileSync(fixture("shop.duckdb.gz"))));
    else await psql(to, readFileSync(fixture("postgres.sql"), "utf8"));
    const sales = () => rows(to, "select id, amount from sales order by id");
    const totals = () => rows(to, "select shop, total from totals order by shop");

    expect(await sales()).toEqual(["1 10.50", "2 10.00", "4 7.25", "5 1.00"]);
    expect(await rows(to, "select * from shops order by shop")).toEqual([
      "north 2020-03-01",
      "south 2021-07-15",
    ]);
    expect(await rows(to, "select id, amount from quarantine.sales")).toEqual(["3 -4.00"]);
    expect(await rows(to, "select shop, opened from quarantine.shops")).toEqual(["west soon"]);
    expect(await rows(to, "select reason from _crivo.quarantine_history")).toEqual(["released"]);
    expect(await rows(to, "select status from _crivo.history order by run")).toEqual([
      "published",
      "published",
      "published",
      "replayed",
    ]);
    expect(await totals()).toEqual(["north 11.50", "south 17.25"]);

    expect((await load(SHOPS, input("shops.csv"), { to })).status).toBe("unchanged");
    expect((await load(SALES, input("monday.csv"), { to, batch: "monday" })).status).toBe("unchanged");
    expect((await load(SALES, input("tuesday.csv"), { to })).status).toBe("unchanged");

    // That release kept no record of the correction, which a reload would undo.
    const again = await check(SALES, input("monday.csv"), { on: to, batch: "monday" });
    expect(again.tables.sales.objections.map(({ check }) => check)).toContain("lost_corrections");

    const out = join(folder(), "fixed.csv");
    await exportQuarantine({ on: to, table: "sales", out });
    writeFileSync(out, readFileSync(out, "utf8").replace("north,-4.00", "north,4.00"));
    expect((await replay(SALES, { to, from: out })).tables.sales).toMatchObject({ published: 1, rows: 5 });

    const next = await load(SALES, file("wednesday.csv", "id,shop,amount\n5,north,9.00\n6,south,2.00"), {
      to,
    });
    expect(next.tables.sales).toMatchObject({ published: 1, quarantined: 1, rows: 6 });
    expect(next.staleRecipes).toEqual(["totals"]);
    expect(await sales()).toEqual(["1 10.50", "2 10.00", "3 4.00", "4 7.25", "5 1.00", "6 2.00"]);
    await recipe(input("totals.sql"), { on: to });
    expect(await totals()).toEqual(["north 15.50", "south 19.25"]);

    await load(SHOPS, file("shops.csv", "shop,opened\nnorth,2020-03-01\neast,2024-01-02"), { to });
    expect(await rows(to, "select shop from shops order by shop")).toEqual(["east", "north"]);
    const catalog =
      kind === "folder"
        ? readFileSync(join(to, "_crivo/catalog.json"), "utf8")
        : (await rows(to, "select value from _crivo.state where name = 'catalog'"))[0];
    expect(JSON.parse(catalog).formatVersion).toBe(2);
  });
});
