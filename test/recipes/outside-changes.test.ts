import { expect, test } from "vitest";
import { listRecipes, recipe } from "../../src/index.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { duckdb } from "../support/duckdb.js";
import { BEST, loadSales, recipeFiles, rows, TOTALS } from "./support.js";

onEachDestination((fresh, kind) => {
  const byHand = (on, text) =>
    kind === "postgres" ? psql(on, text) : duckdb(`attach '${on}' as db; use db; ${text}`);

  test("a recipe's setting does not reach the next recipe", async () => {
    const on = await fresh();
    const hour = "select extract(hour from timestamptz '2026-01-01 12:00Z')::int as h";
    const path = recipeFiles({
      a: `set timezone = 'America/Sao_Paulo'; create table a as ${hour}`,
      b: `-- needs: a\ncreate table b as ${hour}`,
    });
    await recipe(path("b"), { on });
    expect(await rows(on, "select a.h as a, b.h as b from a, b")).toEqual([[9, 12]]);
  });

  if (kind === "folder") return;

  test("an input that was edited by hand makes its recipes stale", async () => {
    const on = await fresh();
    const path = recipeFiles({ totals: TOTALS, best: BEST });
    await loadSales(on);
    await recipe(path("best"), { on });
    expect((await recipe(path("best"), { on })).status).toBe("unchanged");
    await byHand(on, "update sales set amount = 50 where amount = 1");
    expect((await listRecipes({ on })).find(({ name }) => name === "best").state).toBe("stale");
    await recipe([], { on, stale: true });
    expect(await rows(on, "select shop from best")).toEqual([["a"]]);
    await byHand(on, "update sales set amount = 1 where amount = 50");
    await recipe(path("best"), { on });
    expect(await rows(on, "select shop from best")).toEqual([["b"]]);
  });

  test("a recipe that reads through the user's function is never skipped", async () => {
    const on = await fresh();
    await loadSales(on);
    const count = "(select count(*) from sales)";
    await byHand(
      on,
      kind === "postgres"
        ? `create function sold() returns bigint return ${count}`
        : `create macro sold() as ${count}`,
    );
    const path = recipeFiles({ n: "create table n as select sold() as n" })("n");
    await recipe(path, { on });
    await loadSales(on, "a,1\na,1\na,1\na,1\n");
    await recipe(path, { on });
    expect(await rows(on, "select n from n")).toEqual([[4]]);
  });
});

test.skipIf(!hasPostgres)("a function cannot change a loaded table for a recipe", async () => {
  const on = await freshDestination("postgres");
  await loadSales(on);
  await psql(on, "create function wipe() returns void language sql as 'delete from sales'");
  const path = recipeFiles({ r: "select wipe(); create table r as select 1 as k" })("r");
  await expect(recipe(path, { on })).rejects.toThrow("writes to sales, which belongs to the loads");
  expect(await rows(on, "select count(*) from sales")).toEqual([[3]]);
});
