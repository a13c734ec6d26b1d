import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { discardQuarantine, history, load, prune, recipe, sql, undo } from "../../src/index.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { blocks } from "../support/docs.js";
import { file } from "../support/files.js";

const products = {
  name: "products",
  mode: "replace",
  key: ["id"],
  breaker: { max_quarantined: "100%", max_shrink: "100%" },
  columns: { id: { type: "integer" } },
};
const ids = (...values) => file("in.csv", ["id", ...values].join("\n"));
const column = async (query: string, on: string) => (await sql(query, { on })).map(({ id }) => id);

onEachDestination((fresh) => {
  test("previous.TABLE is what the last load replaced, in queries and in recipes", {
    timeout: 60_000,
  }, async () => {
    const on = await fresh();
    await load(products, ids(1, 2), { to: on });
    await expect(sql("select * from previous.products", { on })).rejects.toThrow(
      "There is no previous.products",
    );
    await load(products, ids(2, 3), { to: on });
    const [gone] = blocks("docs/lifecycle.md", "sql");
    expect(await column(gone, on)).toEqual([3]);
    expect(
      await column("select products.id from previous.products where previous.products.id < 2", on),
    ).toEqual([1]);
    expect(await column("select previous.products as id from (select 5 as products) previous", on)).toEqual([
      5,
    ]);
    const added = file("added.sql", `create table added as ${gone}`);
    await recipe(added, { on });
    expect((await load(products, ids(3, 4), { to: on })).staleRecipes).toEqual(["added"]);
    await recipe(added, { on });
    expect(await column("select id from added", on)).toEqual([4]);

    expect(await undo("products", { on })).toMatchObject({
      removed: 2,
      restored: 2,
      staleRecipes: ["added"],
    });
    await expect(undo("products", { on })).rejects.toThrow("There is nothing to undo");
    expect(await column("select id from products order by id", on)).toEqual([2, 3]);
    expect((await load({ ...products, retain: { undo: 0 } }, ids(3, 4), { to: on })).status).toBe(
      "published",
    );
    await expect(undo("products", { on })).rejects.toThrow("are not kept");
  });
});

test("undo stops at a change of mode, and empties nothing", async () => {
  const on = await freshDestination("duckdb");
  for (const id of [1, 2]) await load(products, ids(id), { to: on });
  await load({ ...products, mode: "append" }, ids(3), { to: on });
  await undo("products", { on });
  await expect(undo("products", { on })).rejects.toThrow("are not kept");
  expect(await column("select id from products", on)).toEqual([2]);
});

test("history lists refused runs, and prune keeps what a retry needs", async () => {
  const on = await freshDestination("folder");
  const input = ids(2, "bad");
  await load(products, ids(1, "old"), { to: on });
  await load(products, input, { to: on });
  await discardQuarantine({ on, all: true, reason: "junk" });
  await load(products, file("wrong.csv", "code\n1\n"), { to: on });
  expect(await history({ on, table: "products" })).toMatchObject([
    {
      status: "refused",
      inputs: [expect.stringContaining("wrong.csv")],
      reason: expect.stringContaining("id"),
    },
    { status: "discarded", discarded: 1, reason: "junk" },
    { status: "published", read: 2, published: 1, quarantined: 1 },
    { status: "published" },
  ]);
  await expect(prune({ on, olderThan: "90" })).rejects.toThrow("an age such as 90d");
  expect((await prune({ on, olderThan: "1h" })).status).toBe("unchanged");
  const counts = { history: 3, quarantineHistory: 1, undo: 1 };
  expect(await prune({ on, olderThan: "0s", dryRun: true })).toMatchObject({ status: "checked", ...counts });
  expect(await prune({ on, olderThan: "0s" })).toMatchObject({ status: "pruned", ...counts });
  expect(readdirSync(join(on, "_crivo")).filter((name) => name.includes("undo"))).toEqual([]);
  expect((await load(products, input, { to: on })).status).toBe("unchanged");
  expect((await load(products, input, { to: on, force: true })).tables.products.quarantined).toBe(0);
});

test("a file that is kept for undo is moved, and stays closed to those whom its folder kept out", async () => {
  const on = await freshDestination("folder");
  await load({ ...products, schema: "hr" }, ids(1), { to: on });
  chmodSync(join(on, "hr"), 0o700);
  const { ino } = statSync(join(on, "hr/products.parquet"));
  await load({ ...products, schema: "hr" }, ids(2), { to: on });
  const kept = statSync(
    join(
      on,
      "_crivo",
      readdirSync(join(on, "_crivo")).find((name) => name.includes("undo_table")),
    ),
  );
  expect([kept.ino, kept.mode & 0o077]).toEqual([ino, 0]);
});

test("a large DuckDB table is renamed, and comes back", async () => {
  const on = await freshDestination("duckdb");
  await load(products, file("in.csv", `id\n${Array.from({ length: 100_001 }, (_, id) => id).join("\n")}`), {
    to: on,
  });
  await load(products, ids(1), { to: on });
  expect(await column("select count(*) as id from previous.products", on)).toEqual([100_001]);
  expect((await undo("products", { on })).rows).toBe(100_001);
  expect(await column("select table_name as id from duckdb_tables() where schema_name = 'main'", on)).toEqual(
    ["products"],
  );
});

test.skipIf(!hasPostgres).each([
  ["a plain table", "replace", "create view seen as select * from products"],
  ["row security", "replace", "alter table products enable row level security"],
  ["a merge under row security", "merge", "alter table products enable row level security"],
  ["a publication", "replace", "create publication everything for all tables"],
])(
  "rows kept for undo get no readers that crivo's history lacks in PostgreSQL: %s",
  async (_, mode, setup) => {
    const [on, role] = [await freshDestination("postgres"), `reader_${randomBytes(4).toString("hex")}`];
    await load({ ...products, mode }, ids(1), { to: on });
    await psql(
      on,
      `create role ${role}; grant select on products to ${role}; alter default privileges grant select on tables to ${role}; ${setup}`,
    );
    await load({ ...products, mode }, ids(2), { to: on });
    const kept = await psql(
      on,
      `select has_table_privilege('${role}', oid, 'select') as readable, relrowsecurity as guarded,
       relname in (select tablename from pg_publication_tables) as published
     from pg_class where relname ~ '^_crivo_undo_(table|merge)'`,
    );
    expect(kept).toEqual([{ readable: false, guarded: setup.includes("security"), published: false }]);
    await undo("products", { on });
    expect(
      await psql(
        on,
        `select id, has_table_privilege('${role}', 'products', 'select') as granted from products`,
      ),
    ).toEqual([{ id: 1, granted: true }]);
  },
);

test.skipIf(!hasPostgres).each(["replace", "merge"])(
  "a role that could dump the database still can, with the rows kept under %s",
  async (mode) => {
    const [on, role] = [await freshDestination("postgres"), `backup_${randomBytes(4).toString("hex")}`];
    await psql(
      on,
      `create role ${role}; alter default privileges grant select on tables to ${role}; alter default privileges grant usage on schemas to ${role}`,
    );
    for (const id of [1, 2]) await load({ ...products, mode }, ids(id), { to: on });
    expect(execFileSync("pg_dump", [on, `--role=${role}`], { encoding: "utf8" })).toMatch(
      /COPY _crivo._crivo_undo_(table|merge)/,
    );
  },
);
