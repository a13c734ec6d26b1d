import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { recipe } from "../../src/index.js";
import { freshDestination, hasPostgres, psql } from "../support/destinations.js";
import { loadSales, recipeFiles, TOTALS } from "./support.js";

async function built() {
  const on = await freshDestination("postgres");
  const path = recipeFiles({
    totals: TOTALS,
    "totals.postgres":
      "alter table totals add id serial primary key; create index totals_shop on totals (shop);",
  });
  await loadSales(on);
  await recipe(path("totals"), { on });
  return { on, path };
}

describe.skipIf(!hasPostgres)("a rebuild in PostgreSQL", () => {
  test("keeps views, grants and the user's indexes, and follows the recipe's own", async () => {
    const { on, path } = await built();
    await psql(
      on,
      "create view mine as select shop from totals; grant select on totals to public; create index my_index on totals (total)",
    );
    writeFileSync(path("totals.postgres"), "alter table totals add id serial primary key");
    await loadSales(on, "x,1\nx,2\n");
    await recipe([], { on, stale: true });
    const [found] = await psql(
      on,
      `select (select string_agg(shop, ' ') from mine) as shops, has_table_privilege('public', 'totals', 'select') as granted,
        (select string_agg(relname, ' ' order by relname) from pg_class where relnamespace = 'public'::regnamespace) as relations,
        (select count(*) from pg_namespace where nspname like 'crivo%') as drafts`,
    );
    expect(found).toEqual({
      shops: "x",
      granted: true,
      relations: "mine my_index sales totals totals_id_seq totals_pkey",
      drafts: 0,
    });
  });

  test("leaves the old table to readers meanwhile, and for good when it is aborted", async () => {
    const { on, path } = await built();
    writeFileSync(path("totals"), `${TOTALS} delete from totals; select pg_sleep(60);`);
    const controller = new AbortController();
    const run = recipe(path("totals"), { on, signal: controller.signal });
    const sleepers =
      "select 1 from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()";
    await expect.poll(() => psql(on, sleepers), { timeout: 20_000 }).toHaveLength(1);
    expect(await psql(on, "select count(*) from totals")).toEqual([{ count: 2 }]);
    controller.abort(new Error("stop"));
    await expect(run).rejects.toThrow("stop");
    expect(await psql(on, "select count(*) from totals")).toEqual([{ count: 2 }]);
  });
});
