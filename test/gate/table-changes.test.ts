import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, defineContract, exportQuarantine, load, replay, sql, undo } from "../../src/index.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const before = { id: { type: "integer" }, cost: { type: "decimal(4,2)" }, day: { type: "date" } };
const after = {
  code: { type: "decimal(3,1)", renamed_from: "id" },
  price: { type: "decimal(9,3)", renamed_from: "cost", nullable: true },
  day: { type: "timestamp" },
};
const contractOf = (mode, columns, more = {}) =>
  defineContract({
    name: "t",
    mode,
    key: Object.keys(columns)[0],
    breaker: { max_quarantined: "100%" },
    columns,
    ...more,
  });
const csv = (...rows) => file("in.csv", ["id;cost;day", ...rows].join("\n"));
const lines = async (on, query) => (await sql(query, { on })).map((row) => Object.values(row).join(" "));

/** Makes a table `t` as its user would. */
async function createOwn(kind, to, query) {
  if (kind === "postgres") return psql(to, `create table t as ${query}`);
  const { DuckDBInstance } = await import("@duckdb/node-api");
  if (kind === "folder") mkdirSync(to);
  const instance = await DuckDBInstance.create(kind === "folder" ? undefined : to);
  const connection = await instance.connect();
  await connection.run(
    kind === "folder" ? `copy (${query}) to '${to}/t.parquet'` : `create table t as ${query}`,
  );
  connection.closeSync();
  instance.closeSync();
}

onEachDestination((fresh, kind) => {
  test.each([
    ["append", "load"],
    ["merge", "load"],
    ["merge", "replay"],
  ])(
    "under %s, a table and its quarantine follow renamed and widened columns in a %s",
    async (mode, step) => {
      const to = await fresh();
      await load(
        contractOf(mode, before),
        csv("1;1,50;2026-01-02", "2;1.234,50;2026-01-03", "9;x;2026-01-03"),
        { to },
      );
      if (kind === "postgres") await psql(to, "create view v as select cost from t");
      const widened = contractOf(mode, after);
      const next = csv("3;;2026-01-04 10:00:00");
      expect((await check(widened, next, { on: to })).tables.t.published).toBe(1);
      if (step === "replay") await replay(widened, { to });
      await load(widened, next, { to });
      if (step === "load") await replay(widened, { to });
      expect(await lines(to, "select code, price, day from t order by 1")).toEqual([
        "1.0 1.500 2026-01-02 00:00:00",
        "2.0 1234.500 2026-01-03 00:00:00",
        "3.0  2026-01-04 10:00:00",
      ]);
      expect(await lines(to, "select code, price from quarantine.t")).toEqual(["9 x"]);
      if (kind === "postgres")
        expect(await psql(to, "select max(cost) from v")).toEqual([{ max: "1234.500" }]);
    },
  );

  test.each(["append", "merge"])("a replaced table goes on under %s", async (mode) => {
    const to = await fresh();
    const first = csv("1;1,50;2026-01-02", "2;100,25;2026-01-03");
    await load(contractOf("replace", before), first, { to, batch: "first" });
    expect((await load(contractOf(mode, before), first, { to })).status).toBe("unchanged");
    await load(contractOf(mode, before), csv("3;2,50;2026-01-04"), { to, batch: "second" });
    await replay(contractOf(mode, { ...before, cost: { type: "decimal(5,2)" } }), { to });
    expect(await lines(to, "select id, dq_batch from t order by 1")).toEqual([
      "1 first",
      "2 first",
      "3 second",
    ]);
    if (kind === "folder")
      expect(["t.parquet", "quarantine/t.parquet"].filter((name) => existsSync(join(to, name)))).toEqual([]);
  });

  test("the batch of a replaced table can be sent again under append", async () => {
    const to = await fresh();
    await load(contractOf("replace", before), csv("1;1,50;2026-01-02"), { to, batch: "b" });
    await load(contractOf("append", before), csv("2;1,50;2026-01-02"), { to, batch: "b" });
    expect(await lines(to, "select id, dq_batch from t")).toEqual(["2 b"]);
  });

  test.each([
    ["append", "1 1.50 adopted"],
    ["merge", "1 9.00 b"],
  ])("under %s, --adopt keeps a table's rows", async (mode, row) => {
    const to = await fresh();
    const values = "cast(1.5 as decimal(3, 2)) as cost, date '2026-01-02' as day";
    await createOwn(kind, to, `select 1 as id, ${values} union all select 2, ${values}`);
    const [contract, input] = [contractOf(mode, before), csv("1;9,00;2026-01-02", "3;20,00;2026-01-02")];
    if (kind !== "folder")
      await expect(load(contract, input, { to, force: true })).rejects.toThrow("--adopt");
    const narrow = contractOf(mode, { ...before, cost: { type: "decimal(4,1)" } });
    expect((await load(narrow, input, { to, adopt: true })).error).toContain(
      "is decimal(3,2), not decimal(4,1)",
    );
    await load(contract, input, { to, adopt: true, batch: "b" });
    expect((await load(contract, input, { to, batch: "b" })).status).toBe("unchanged");
    expect(await lines(to, "select id, cost, dq_batch from t order by 1")).toEqual([
      row,
      "2 1.50 adopted",
      "3 20.00 b",
    ]);
    await undo("t", { on: to });
    expect(await lines(to, "select id, cost from t order by 1")).toEqual(["1 1.50", "2 1.50"]);
  });
});

test("a correction follows its renamed column, also once renamed_from is taken out", async () => {
  const to = await freshDestination("folder");
  const [contract, input] = [contractOf("replace", before), csv("1;1,50;2026-01-02", "2;oops;2026-01-02")];
  await load(contract, input, { to });
  const out = join(folder(), "fix.csv");
  await exportQuarantine({ on: to, out });
  writeFileSync(out, readFileSync(out, "utf8").replace("oops", "7"));
  await replay(contract, { to, from: out });
  for (const former of [{ renamed_from: "cost" }, { header: "cost" }]) {
    const columns = { id: before.id, price: { ...before.cost, ...former }, day: before.day };
    expect((await load(contractOf("replace", columns), input, { to })).status).toBe("published");
    expect(await lines(to, "select price from t order by id")).toEqual(["1.50", "7.00"]);
  }
});

test("a change that stored rows do not fit is refused", async () => {
  const to = await freshDestination("folder");
  await load(contractOf("merge", before), csv("100;1,50;2026-01-02", "2;1,50;2026-01-02"), { to });
  const refusal = async (columns, more = {}) =>
    (await load(contractOf("merge", columns, more), csv(), { to })).error;
  expect(await refusal(after)).toContain("Make it decimal(4,1) or wider");
  expect(await refusal({ ...before, id: { type: "float" } })).toContain("is integer, not float");
  expect(await refusal(before, { key: "day" })).toContain('already repeats 1 value of "day"');
});

test("--force does not replace a folder of other files under append", async () => {
  const to = folder({ "t/mine.parquet": "mine" });
  await expect(load(contractOf("append", before), csv(), { to, force: true })).rejects.toThrow("--adopt");
});

describe.skipIf(!hasPostgres)("postgres", () => {
  test.each(["append", "merge"])("under %s, the primary key follows the contract's", async (mode) => {
    const to = await freshDestination("postgres");
    await load(contractOf(mode, before), csv("1;1,50;2026-01-02"), { to });
    const columns = { ...before, id: { type: "integer", nullable: true } };
    await load(contractOf(mode, columns, { key: "day" }), csv("1;1,50;2026-01-03", ";1,50;2026-01-04"), {
      to,
    });
    expect(
      await psql(
        to,
        "select pg_get_constraintdef(oid) as key from pg_constraint where conrelid = 't'::regclass",
      ),
    ).toEqual([{ key: "PRIMARY KEY (day)" }]);
  });
});
