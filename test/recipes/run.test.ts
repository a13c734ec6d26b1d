import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listRecipes, type RecipeResult, recipe } from "../../src/index.js";
import { DuckDbEngine, openDuckDb } from "../../src/runtime/duckdb.js";
import { raw } from "../../src/sql/sql.js";
import { freshDestination, type Kind, onEachDestination, psql } from "../support/destinations.js";
import { file } from "../support/files.js";
import { BEST, loadSales, recipeFiles, rows, TOTALS } from "./support.js";

const statuses = ({ recipes }: RecipeResult) =>
  Object.entries(recipes).map(([name, { status }]) => `${name} ${status}`);

/** Makes the table `mine`, or drops `totals`, as a user would with other tools. */
async function byHand(kind: Kind, on: string, action: "create mine" | "drop totals") {
  if (kind === "folder" && action === "drop totals") return rmSync(join(on, "totals.parquet"));
  const statement = action === "drop totals" ? "drop table totals" : "create table mine as select 7 as n";
  if (kind === "postgres") return psql(on, statement);
  const instance = await openDuckDb(kind === "folder" ? ":memory:" : on);
  const engine = await DuckDbEngine.connect(instance);
  await engine.query(raw(statement));
  if (kind === "folder") await engine.query(raw(`copy mine to '${on}/mine.parquet'`));
  await engine.close();
  instance.closeSync();
}

onEachDestination((fresh, kind) => {
  const loaded = async () => {
    const on = await fresh();
    await loadSales(on);
    return on;
  };

  test("prerequisites run first, and again only when their SQL or inputs change", async () => {
    const [on, path] = [await loaded(), recipeFiles({ totals: TOTALS, best: BEST })];
    const first = await recipe(path("best"), { on });
    expect(statuses(first)).toEqual(["totals built", "best built"]);
    expect(first.recipes.totals?.tables).toEqual({ totals: 2 });
    expect(await rows(on, "select shop, total from totals order by 1")).toEqual([
      ["a", expect.toSatisfy((total) => String(total) === "3")],
      ["b", expect.toSatisfy((total) => String(total) === "5")],
    ]);

    writeFileSync(path("totals"), `-- Only a comment is new.\n${TOTALS}`);
    const second = await recipe(path("best"), { on });
    expect([second.status, ...statuses(second)]).toEqual(["unchanged", "totals unchanged", "best unchanged"]);
    expect(statuses(await recipe(path("best"), { on, force: true }))).toEqual(["totals built", "best built"]);

    writeFileSync(path("best"), BEST.replace("DESC", "ASC"));
    expect(statuses(await recipe(path("best"), { on }))).toEqual(["totals unchanged", "best built"]);
    expect(await rows(on, "select shop from best")).toEqual([["a"]]);
  });

  test("a load names the recipes that it made stale and runs none; --stale runs just those", async () => {
    const path = recipeFiles({ totals: TOTALS, best: BEST, fixed: "create table fixed as select 1 as n" });
    const on = await loaded();
    await recipe([path("best"), path("fixed")], { on });
    expect((await loadSales(on)).staleRecipes).toBeUndefined();
    expect((await loadSales(on, "a,9\nb,1\nc,1\n")).staleRecipes).toEqual(["totals", "best"]);
    expect(await rows(on, "select shop from best")).toEqual([["b"]]);
    const listed = (await listRecipes({ on })).filter(({ state }) => state !== "not built");
    expect(listed.map(({ name, state }) => `${name} ${state}`)).toEqual([
      "totals stale",
      "best stale",
      "fixed current",
    ]);

    expect((await recipe(path("totals"), { on })).staleRecipes).toEqual(["best"]);
    expect(statuses(await recipe([], { on, stale: true }))).toEqual(["totals unchanged", "best built"]);
    expect(await rows(on, "select shop from best")).toEqual([["a"]]);
    expect(await recipe([], { on, stale: true })).toMatchObject({ status: "unchanged", recipes: {} });

    await byHand(kind, on, "drop totals");
    expect(statuses(await recipe([], { on, stale: true }))).toEqual(["totals built", "best built"]);
  });

  test("a failure names its line and leaves every table of the run as it was", async () => {
    const [on, path] = [await loaded(), recipeFiles({ totals: TOTALS, best: BEST })];
    await recipe(path("best"), { on });
    await loadSales(on, "a,9\nb,1\nc,1\n");
    writeFileSync(path("best"), `${BEST}\n\ncreate table broken as select * from nowhere;`);
    await expect(recipe(path("best"), { on })).rejects.toThrow(
      /best\.sql:8: .*nowhere[\s\S]*Load that table first/,
    );
    expect(await rows(on, "select count(*), min(best.shop) from totals, best")).toEqual([[2, "b"]]);
  });

  test("a table may be built in steps, in another schema, through passing tables, or as a view", async () => {
    const on = await loaded();
    const steps = file(
      "steps.sql",
      `create schema if not exists gold;
      create temp table big as select * from sales where amount > 1;
      create table passing as select * from big;
      create table gold.shops (shop text primary key, note text);
      insert into gold.shops select shop, 'x;y' from passing;
      update gold.shops set note = 'first' where gold.shops.shop = 'a';
      alter table gold.shops add column n integer;
      drop table passing;
      create or replace view notes as select note from gold.shops;
      create view loud as select upper(note) as note from notes;`,
    );
    const viewsHold = kind === "folder" ? 2 : null;
    for (const force of [false, true]) {
      const { recipes } = await recipe(steps, { on, force });
      expect(recipes.steps?.tables).toEqual({ "gold.shops": 2, notes: viewsHold, loud: viewsHold });
      expect(await rows(on, "select note from loud order by 1")).toEqual([["FIRST"], ["X;Y"]]);
    }
    await expect(rows(on, "select * from passing")).rejects.toThrow(/does not exist/);
    expect((await recipe(steps, { on })).status).toBe("unchanged");
  });

  test("a recipe that reads a view is rebuilt when the table under the view changes", async () => {
    const path = recipeFiles({
      seen: "create view seen as select * from sales",
      counted: "-- needs: seen\ncreate table counted as select count(*) as n from seen",
    });
    const on = await loaded();
    await recipe(path("counted"), { on });
    expect((await loadSales(on, "a,1\nb,1\n")).staleRecipes).toEqual(["seen", "counted"]);
    await recipe([], { on, stale: true });
    expect(await rows(on, "select n from counted")).toEqual([[2]]);
  });

  test("no statement changes a loaded table, even with --force", async () => {
    const on = await loaded();
    const schema = kind === "postgres" ? "public" : "main";
    for (const statement of [
      "delete from sales",
      "drop table sales",
      "drop table if exists SALES; create table SALES as select 1 as n",
      `create or replace table ${schema}.sales as select 1 as n`,
      "create table quarantine.sales as select 1 as n",
      "truncate t, sales",
      "with gone as (delete from sales returning *) select * from gone",
      "create view v as select * from sales; update v set amount = 0",
      "alter table sales add column x integer",
    ]) {
      const path = file("bad.sql", `create table t as select 1 as n;\n${statement}`);
      await expect(recipe(path, { on, force: true }), statement).rejects.toThrow(
        /bad\.sql:2: .*(changes only tables that it has created|which no recipe changes)/,
      );
    }
    expect(await rows(on, "select count(*) from sales")).toEqual([[3]]);
  });

  test("the user's table, or another recipe's, is replaced only with --force", async () => {
    const on = await loaded();
    await byHand(kind, on, "create mine");
    const text = "drop table if exists mine; create table mine as select 1 as n";
    const path = recipeFiles({ one: text, two: text });
    await expect(recipe(path("one"), { on })).rejects.toThrow(/has a mine that crivo did not create/);
    await recipe(path("one"), { on, force: true });
    expect(await rows(on, "select n from mine")).toEqual([[1]]);
    await expect(recipe(path("two"), { on })).rejects.toThrow(/mine was built by the recipe one/);
    const shadow = file("shadow.sql", "create temp table mine as select 2; create table t as select 1");
    await expect(recipe([path("one"), shadow], { on })).rejects.toThrow(/mine is also created by .*one\.sql/);
  });

  test("what reads the clock, or a table that crivo does not keep, is never skipped", async () => {
    const on = await loaded();
    const sources = ["(select current_date) as today", "(select age(timestamp '2020-01-01')::text) as since"];
    const rates = file("rates.csv", "rate\n1\n");
    if (kind === "postgres") {
      await psql(on, "create materialized view kept as select 1 as one");
      sources.push("kept", "(select 'today'::date) as today");
    } else sources.push(`"${rates}"`, `sales, '${rates}'`);
    if (kind !== "folder") await byHand(kind, on, "create mine").then(() => sources.push("mine"));
    for (const source of sources) {
      const path = file("open.sql", `create table copied as select * from ${source}`);
      await recipe(path, { on });
      expect(statuses(await recipe(path, { on }))).toEqual(["open built"]);
    }
  });

  test("a value that only looks like a file leaves a recipe skipped", async () => {
    const on = await loaded();
    const path = file(
      "cited.sql",
      "create table cited as select shop, 'https://example.org/a.csv' as url from sales where shop <> 'b.csv'",
    );
    await recipe(path, { on });
    expect(statuses(await recipe(path, { on }))).toEqual(["cited unchanged"]);
  });

  if (kind === "folder")
    test("a table is a Parquet file with exact sums, outside the manifest", async () => {
      const on = await fresh();
      await loadSales(on, "a,9007199254740993\n");
      const manifest = readFileSync(join(on, "manifest.json"), "utf8");
      await recipe(file("totals.sql", TOTALS), { on });
      expect(existsSync(join(on, "totals.parquet"))).toBe(true);
      expect(await rows(on, "select total from totals")).toEqual([["9007199254740993"]]);
      expect(readFileSync(join(on, "manifest.json"), "utf8")).toBe(manifest);
    });
});

test.each(["\r\n", "\r"])("a recipe saved with the line end %j is the same recipe", async (end) => {
  const text = "-- Notes.\n-- needs: totals\ncreate table notes as select 'a\nb' as note from totals;\n";
  const [on, path] = [await freshDestination("folder"), recipeFiles({ totals: TOTALS, notes: text })];
  await loadSales(on);
  await recipe(path("notes"), { on });
  writeFileSync(path("notes"), text.replaceAll("\n", end));
  expect(statuses(await recipe(path("notes"), { on }))).toEqual(["totals unchanged", "notes unchanged"]);
});
