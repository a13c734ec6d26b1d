import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { defineContract, load, recipe, replay } from "../../src/index.js";
import { recipeFiles } from "../recipes/support.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { duckdb } from "../support/duckdb.js";

const contract = (sensitive = true, more = {}, max = 10) =>
  defineContract({
    name: "t",
    breaker: { max_quarantined: "100%" },
    columns: { id: { type: "integer", max }, v: { type: "text", sensitive } },
    ...more,
  });
const secret = (id) => [{ id, v: "SECRET" }];

/** All that a program which logs the error would print, its causes included. */
const logged = (run) =>
  run.then(
    () => "no error",
    (error) => inspect(error, { depth: 9 }),
  );

async function expectHidden(run, cause) {
  const text = await logged(run);
  expect(text).toMatch(cause);
  expect(text).not.toContain("SECRET");
}

onEachDestination((fresh, kind) => {
  test("a recipe's error quotes a value only where none is sensitive", async () => {
    const path = recipeFiles({
      cast: "create table r as select v::int as n from t",
      typo: "create table r as select vv from t",
    });
    const [plain, on] = [await fresh(), await fresh()];
    await load(contract(false), secret(1), { to: plain });
    await load(contract(), secret(1), { to: on });
    expect(await logged(recipe(path("cast"), { on: plain }))).toContain("SECRET");
    await expectHidden(recipe(path("cast"), { on }), /cast\.sql:1: (invalid input syntax|Conversion Error)/);
    await expect(recipe(path("typo"), { on })).rejects.toThrow('"vv"');
  });

  // A folder has no indexes.
  if (kind === "folder") return;

  test("the user's unique index quotes no value to a load or a replay", async () => {
    const to = await fresh();
    await load(contract(), [...secret(1), ...secret(11)], { to });
    const index = "create unique index mine on t (v)";
    await (kind === "postgres" ? psql(to, index) : duckdb(`attach '${to}' as db; use db; ${index}`));
    const cause = /unique constraint "mine"|Constraint Error/;
    await expectHidden(load(contract(), secret(2), { to }), cause);
    await expectHidden(replay(contract(true, {}, 20), { to }), cause);
  });
});

describe.skipIf(!hasPostgres)("PostgreSQL quotes no sensitive value", () => {
  test.each([
    ["alter table t add check (id < 2)", /violates check constraint/],
    ["create index on t ((v::int))", /Your index .* invalid input syntax/],
    [
      `create function refuse() returns trigger language plpgsql as $$ begin raise '% is barred', new.v using errcode = '42501'; end $$;
       create trigger refuse before insert on t for each row execute function refuse()`,
      /The database refused a value/,
    ],
  ])("after %s", async (setUp, cause) => {
    const to = await freshDestination("postgres");
    const replacing = contract(true, { mode: "replace" });
    await load(replacing, [{ id: 1, v: "1" }], { to });
    await psql(to, setUp);
    await expectHidden(load(replacing, secret(2), { to }), cause);
  });
});
