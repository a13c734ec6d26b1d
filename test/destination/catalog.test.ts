import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, linkSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, test } from "vitest";
import { defineContract, load, recipe, sql } from "../../src/index.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const columns = { k: { type: "integer" }, v: { type: "text" } } as const;
const appending = defineContract({ name: "a", key: ["k"], columns, breaker: { max_quarantined: "100%" } });
const replacing = defineContract({ name: "r", mode: "replace", key: ["k"], columns });
const csv = (...keys) => file("in.csv", ["k,v", ...keys.map((k) => `${k},x`)].join("\n"));
const column = async (on, query) => (await sql(query, { on })).map((row) => Object.values(row)[0]);
const keys = (on, table) => column(on, `select k from ${table} order by k`);

/** Runs SQL as the database's user would, outside crivo. */
async function byHand(to, statement) {
  if (to.startsWith("postgres")) return psql(to, statement);
  const instance = await DuckDBInstance.create(to);
  const connection = await instance.connect();
  await connection.run(statement).finally(() => {
    connection.closeSync();
    instance.closeSync();
  });
}

onEachDestination((fresh, kind) => {
  test("a copy, or a restored dump, is still crivo's", async () => {
    const [first, to] = [await fresh(), await fresh()];
    const counts = file("counts.sql", "create table counts as select count(*) as n from a");
    await load(replacing, csv(1, 2), { to: first });
    await load(appending, csv(1, 2), { to: first });
    await recipe(counts, { on: first });
    if (kind === "postgres") execFileSync("psql", ["-Xq", to], { input: execFileSync("pg_dump", [first]) });
    else cpSync(first, to, { recursive: true });
    for (const contract of [replacing, appending]) {
      expect((await load(contract, csv(1, 2), { to })).status).toBe("unchanged");
      await load(contract, csv(3, 4), { to });
    }
    await recipe(counts, { on: to });
    expect(await keys(to, "r")).toEqual([3, 4]);
    expect(await column(to, "select n from counts")).toEqual([4]);
  });

  if (kind === "folder") return;

  test("a file whose rows were deleted is not skipped beside a new one", async () => {
    const to = await fresh();
    await load(appending, csv(1, 2), { to });
    await byHand(to, "delete from a where k = 1");
    expect((await load(appending, [csv(1, 2), csv(3)], { to })).error).toMatch(/has 1 of its 2 rows/);
    await byHand(to, "delete from a");
    await load(appending, [csv(1, 2), csv(3)], { to });
    expect(await keys(to, "a")).toEqual([1, 2, 3]);
  });

  test("a table with deleted rows is never unchanged", async () => {
    const to = await fresh();
    await load(replacing, csv(1, 2), { to });
    await load(appending, csv(1, 2), { to, batch: "one" });
    await load(appending, csv(3, 4), { to });
    await load(appending, csv(5, 6), { to });
    await byHand(to, "delete from r where k = 1; delete from a where k in (1, 3, 4)");

    expect((await load(replacing, csv(1, 2), { to })).status).toBe("published");
    expect(await keys(to, "r")).toEqual([1, 2]);
    expect(await load(appending, csv(5, 6), { to })).toMatchObject({
      status: "unchanged",
      tables: { a: { rows: 3 } },
    });
    expect((await load(appending, csv(1, 2), { to })).error).toMatch(/"one".* has 1 of its 2 rows.*--batch/);
    expect((await load(appending, csv(3, 4), { to })).status).toBe("published");
    expect((await load(appending, csv(1, 2), { to, batch: "one" })).tables.a.rows).toBe(6);
    expect(await keys(to, "a")).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test.each([
    ["mine text", "('7'), ('8')"],
    ["k bigint, v varchar", "(7, 'y'), (8, 'y')"],
  ])("a user's table (%s) under an old name stays", async (own, rows) => {
    const to = await fresh();
    await load(replacing, csv(1, 2), { to });
    await byHand(to, `alter table r rename to aside; create table r (${own}); insert into r values ${rows}`);
    await expect(load(replacing, csv(3, 4), { to })).rejects.toThrow(/has a r that crivo did not create/);
    await load(appending, csv(1), { to });
    expect((await column(to, "select * from r")).map(Number)).toEqual([7, 8]);

    await byHand(to, "drop table r; alter table aside rename to r");
    expect((await load(replacing, csv(1, 2), { to })).status).toBe("unchanged");
  });

  test("a recipe runs again when rows were deleted from its table or its input", async () => {
    const [on, copy] = [await fresh(), file("copy.sql", "create table copied as select * from r")];
    await load(replacing, csv(1, 2, 3), { to: on });
    await recipe(copy, { on });
    await byHand(on, "delete from copied where k = 1");
    await recipe(copy, { on });
    expect(await keys(on, "copied")).toEqual([1, 2, 3]);
    await byHand(on, "delete from r where k = 2");
    await recipe(copy, { on });
    expect(await keys(on, "copied")).toEqual([1, 3]);
  });

  test("a user's own column keeps its values", async () => {
    const to = await fresh();
    await load(replacing, csv(1, 2), { to });
    await load(appending, csv(1, 2), { to, batch: "one" });
    for (const table of ["r", "a"])
      await byHand(
        to,
        `alter table ${table} add column note text; update ${table} set note = 'mine' where k = 1`,
      );
    const refusal = /has "note", which crivo did not add/;
    await expect(load(replacing, csv(3, 4), { to })).rejects.toThrow(refusal);
    await load(appending, csv(3), { to, batch: "two" });
    await load(appending, csv(4), { to, batch: "two" });
    await expect(load(appending, csv(5, 6), { to, batch: "one" })).rejects.toThrow(refusal);
    expect(await column(to, "select note from a order by k")).toEqual(["mine", null, null]);
    expect(await column(to, "select note from r order by k")).toEqual(["mine", null]);
    await load(replacing, csv(3, 4), { to, force: true });
    expect(await keys(to, "r")).toEqual([3, 4]);
  });

  test("a column whose type was changed takes no rows, which it could round", async () => {
    const to = await fresh();
    await load(appending, csv(1), { to });
    await byHand(to, "alter table a alter k type real");
    await expect(load(appending, csv(16777217), { to })).rejects.toThrow(/column "k" of a .* another type/);
  });

  test("a user's comments and indexes survive replace", async () => {
    const to = await fresh();
    await load(replacing, csv(1, 2), { to });
    await byHand(
      to,
      "comment on table r is 'ours'; comment on column r.v is 'value'; create index mine on r (v)",
    );
    await load(replacing, csv(3, 4), { to });
    await load(replacing, csv(5, 6), { to });
    const query =
      kind === "duckdb"
        ? "select comment from duckdb_tables() where schema_name = 'main' and table_name = 'r' union all select comment from duckdb_columns() where comment is not null and table_name = 'r' union all select index_name from duckdb_indexes()"
        : "select description from pg_description where objoid = 'r'::regclass union all select indexname from pg_indexes where indexname = 'mine'";
    expect((await column(to, query)).sort()).toEqual(["mine", "ours", "value"]);
    expect(await keys(to, "r")).toEqual([5, 6]);
  });
});

describe("a folder's files", () => {
  async function twoBatches(format = "parquet") {
    const to = await freshDestination("folder");
    await load(appending, csv(1, 2), { to, batch: "one", format });
    await load(appending, csv(3, 4), { to, batch: "two" });
    return { to, part: join(to, `a/one.${format}`) };
  }

  test("a missing part is an error for its table alone, until it is back", async () => {
    const { to, part } = await twoBatches();
    const aside = join(folder(), "aside");
    renameSync(part, aside);
    await load(replacing, csv(1), { to });
    expect(await keys(to, "r")).toEqual([1]);
    await expect(sql("select count(*) from a", { on: to })).rejects.toThrow(/a\/one.parquet .* is missing/);
    await expect(load(appending, csv(1, 5), { to })).rejects.toThrow(/is missing. Put it back/);
    renameSync(aside, part);
    expect((await load(appending, csv(1, 2), { to })).status).toBe("unchanged");
    expect(await keys(to, "a")).toEqual([1, 2, 3, 4]);
  });

  test.each([{ batch: "one" }, { force: true }])("a lost part is loaded again under %o", async (options) => {
    const { to, part } = await twoBatches();
    rmSync(part);
    expect((await load(appending, csv(1, 2), { to, ...options })).status).toBe("published");
    expect(await keys(to, "a")).toEqual([1, 2, 3, 4]);
  });

  test.each(["1,y", "1,longer"])("a part edited to %s is neither unchanged nor overwritten", async (row) => {
    const { to, part } = await twoBatches("csv");
    writeFileSync(part, readFileSync(part, "utf8").replace("1,x", row));
    await expect(load(appending, csv(1, 2), { to })).rejects.toThrow(/has changed since crivo wrote it/);
    await expect(load(appending, csv(7, 8), { to, batch: "one" })).rejects.toThrow(/has changed/);
    expect(readFileSync(part, "utf8")).toContain(row);
  });

  test("a file that crivo has no record of stops a load that could repeat its keys", async () => {
    const { to, part } = await twoBatches();
    cpSync(part, join(to, "a/copy.parquet"));
    await expect(load(appending, csv(5), { to })).rejects.toThrow(/a\/copy.parquet .* no record of it/);
  });

  test("a table that was away during another's load is still crivo's", async () => {
    const { to } = await twoBatches();
    renameSync(join(to, "a"), join(to, "away"));
    await load(replacing, csv(1), { to });
    renameSync(join(to, "away"), join(to, "a"));
    expect((await load(appending, csv(4, 5), { to })).tables.a).toMatchObject({ quarantined: 1, rows: 5 });
  });
});

test.each(["folder", "duckdb"] as const)("loads into one %s by several paths take turns", async (kind) => {
  const to = await freshDestination(kind);
  const links = folder();
  symlinkSync(dirname(to), join(links, "parent"));
  const paths = [to, join(links, "parent", basename(to))];
  const loadAll = (from) =>
    Promise.all(paths.map((path, index) => load(appending, csv(from + index), { to: path })));
  await loadAll(1);
  symlinkSync(to, join(links, "soft"));
  paths.push(join(links, "soft"));
  if (kind === "duckdb") linkSync(to, join(links, "hard"));
  paths.push(kind === "duckdb" ? join(links, "hard") : to);
  await loadAll(3);
  expect(await keys(to, "a")).toEqual([1, 2, 3, 4, 5, 6]);
});

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  test("a table is known by its real schema, whatever the search path", async () => {
    const to = await freshDestination("postgres");
    const dev = `${to}?options=-csearch_path%3Ddev`;
    await psql(to, "create schema dev");
    await load(appending, csv(1, 2), { to });
    await expect(load(appending, csv(3, 4), { to: dev })).rejects.toThrow(/already has public.a/);
    await load(replacing, csv(1), { to: dev });
    expect((await load(appending, csv(3, 4), { to })).status).toBe("published");
    expect(await keys(to, "public.a")).toEqual([1, 2, 3, 4]);
    expect((await load(replacing, csv(1), { to: dev })).status).toBe("unchanged");
  });

  test("a role that cannot see a table leaves its entry alone", async () => {
    const to = await freshDestination("postgres");
    const role = `bob_${randomBytes(4).toString("hex")}`;
    const asRole = to.replace(/\/\/([^@/]*@)?/, `//${role}@`);
    await load(appending, csv(1, 2), { to });
    await psql(to, `create role ${role} login; grant all on schema public, quarantine to ${role}`);
    await expect(load(replacing, csv(1), { to: asRole })).rejects.toThrow(/may not read _crivo.state/);
    await psql(
      to,
      `grant all on schema _crivo to ${role}; grant all on all tables in schema _crivo to ${role}`,
    );
    await load(replacing, csv(1), { to: asRole });
    await expect(load(appending, csv(3), { to: asRole, force: true })).rejects.toThrow(
      /may not read public.a/,
    );
    // Now the table looks empty to the role.
    await psql(to, `grant select on a to ${role}; alter table a enable row level security`);
    await load(replacing, csv(2), { to: asRole });
    expect((await load(appending, csv(2, 3), { to })).tables.a).toMatchObject({ quarantined: 1, rows: 3 });
  });

  test("a table restored alone is still crivo's", async () => {
    const to = await freshDestination("postgres");
    await load(replacing, csv(1, 2), { to });
    execFileSync("psql", ["-Xq", to], { input: execFileSync("pg_dump", ["--clean", "-t", "r", to]) });
    expect((await load(replacing, csv(1, 2), { to })).status).toBe("unchanged");
  });
});
