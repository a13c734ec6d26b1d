import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, discardQuarantine, exportQuarantine, load, replay, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { hasPython } from "../support/python.js";
import { editCells, sheetRows } from "../support/workbook.js";

const PACK = "packs/transactions/transactions.yml";
const breaker = { max_quarantined: "100%" };
const column = async (on, query) => (await sql(query, { on })).map((row) => Object.values(row)[0]);

const transaction = (id, amount = `${100 + (id % 7)}.50`, currency = "BRL", customer = "ABC-00001") =>
  `${id},${customer},${amount},${currency},2026-03-04 10:11:12`;
const transactions = () =>
  file(
    "day.csv",
    [
      "transaction_id,customer_id,amount,currency,created_at",
      transaction(901, "-101.00"),
      transaction(902, "102.00", "R$"),
      transaction(903, "90000.00"),
      transaction(904, "91000.00"),
      transaction(905, "-5.00", "BRL", "abc"),
      "906,ABC-00001,99.00",
      ...Array.from({ length: 100 }, (_, index) => transaction(index + 1)),
    ].join("\n"),
  );

const shape = { name: "t", key: ["k"], breaker } as const;
const columns = { k: { type: "integer" }, v: { type: "integer", max: 1000 } } as const;
const strict = defineContract({ ...shape, columns });
const loose = defineContract({ ...shape, columns: { ...columns, v: { type: "integer" } } });
const csv = (...rows) => file("in.csv", ["k,v", ...rows].join("\n"));

onEachDestination((fresh) => {
  test.skipIf(!hasPython)("load, export, correct cells in the workbook, replay", async () => {
    const to = await fresh();
    const out = join(folder(), "fix.xlsx");
    await load(PACK, transactions(), { to });
    expect(await exportQuarantine({ on: to, out })).toEqual({ table: "transactions", file: out, rows: 6 });
    expect((await sheetRows(out))[0]).toMatchObject({
      transaction_id: "901",
      amount: "-101.00",
      dq_errors: "amount must be greater than 0",
      dq_line: "2",
    });
    await editCells(out, { C2: 101.25, D3: "BRL", C6: "105,00" });

    const dry = await replay(PACK, { to, from: out, dryRun: true });
    expect(dry.status).toBe("checked");
    expect(dry.rows).toMatchObject([
      { line: 2, released: true, changes: [{ column: "amount", from: "-101.00", to: "101.25" }] },
      { line: 3, released: true, changes: [{ column: "currency", from: "R$", to: "BRL" }] },
      { line: 6, released: false, changes: [{ column: "amount" }], failures: ["customer_id.pattern"] },
      { line: 4, released: false, changes: [], failures: ["amount.check_anomalia_zscore"] },
      { line: 5, released: false, changes: [], failures: ["amount.check_anomalia_zscore"] },
    ]);
    expect(await column(to, "select count(*) from silver.transactions")).toEqual([100]);

    const state = () =>
      Promise.all([
        sql("select * from silver.transactions order by transaction_id", { on: to }),
        sql("select * from quarantine.transactions order by dq_line", { on: to }),
        column(to, "select status from _crivo.history order by run"),
        column(to, "select reason from _crivo.quarantine_history"),
      ]);
    expect(await replay(PACK, { to, from: out })).toMatchObject({
      status: "published",
      tables: { transactions: { read: 6, published: 2, quarantined: 4, rows: 102 } },
    });
    const [table, quarantine, history, archived] = await state();
    expect(table).toHaveLength(102);
    expect(table.slice(100)).toMatchObject([
      { transaction_id: 901, amount: "101.25", created_at: "2026-03-04 10:11:12" },
      { transaction_id: 902, amount: "102.00", currency: "BRL" },
    ]);
    expect(quarantine.map((row) => row.amount ?? row.dq_raw)).toEqual([
      "90000.00",
      "91000.00",
      "-5.00",
      "906,ABC-00001,99.00",
    ]);
    expect([history, archived]).toEqual([
      ["published", "replayed"],
      ["released", "released"],
    ]);

    expect((await replay(PACK, { to, from: out })).status).toBe("unchanged");
    expect((await replay(PACK, { to })).status).toBe("unchanged");
    expect((await load(PACK, transactions(), { to })).status).toBe("unchanged");
    expect(await state()).toEqual([table, quarantine, history, archived]);
  });

  test("rows go back to their own batch, and keys are checked against the table", async () => {
    const to = await fresh();
    await load(strict, csv("1,1", "2,2000", "3,3000"), { to, batch: "monday" });
    await load(strict, csv("3,3", "4,4000", "x,5"), { to, batch: "tuesday" });
    const wider = defineContract({
      ...shape,
      columns: { k: columns.k, v: { type: "integer" }, note: { type: "text", nullable: true } },
    });
    const { tables } = await replay(wider, { to });
    expect(tables.t).toMatchObject({ read: 4, published: 2, quarantined: 2 });
    expect(tables.t.failures).toMatchObject([{ check: "type" }, { message: "is already in the table" }]);
    expect(await column(to, "select dq_batch || ' ' || v from t where note is null order by k")).toEqual([
      "monday 1",
      "monday 2000",
      "tuesday 3",
      "tuesday 4000",
    ]);
    expect(await column(to, "select v from quarantine.t order by v")).toEqual(["3000", "5"]);
  });

  test("discard moves the chosen rows to the history, and records why", async () => {
    const to = await fresh();
    await load(strict, csv("1,1", "2,2000", "x,3"), { to, batch: "monday" });
    await load(strict, csv("4,4000", "y,5"), { to, batch: "tuesday" });
    await expect(discardQuarantine({ on: to })).rejects.toThrow(/--all/);
    expect(await discardQuarantine({ on: to, rule: "v.max", batch: "monday", reason: "test rows" })).toEqual({
      table: "t",
      discarded: 1,
      remaining: 3,
    });
    expect(await sql("select reason, cells from _crivo.quarantine_history", { on: to })).toEqual([
      { reason: "discarded", cells: '{"k":"2","v":"2000"}' },
    ]);
    expect(await column(to, "select detail from _crivo.history where status = 'discarded'")).toEqual([
      expect.stringContaining("test rows"),
    ]);
    const ids = (await column(to, "select dq_id from quarantine.t where k = 'x'")) as string[];
    expect((await discardQuarantine({ on: to, ids })).remaining).toBe(2);
    expect((await discardQuarantine({ on: to, table: strict, all: true })).remaining).toBe(0);
    expect((await replay(loose, { to })).status).toBe("unchanged");
  });
});

test("each row is held to the statistics of its own batch, also by a rule that came later", async () => {
  const to = await freshDestination("folder");
  const having = (v) => defineContract({ ...shape, columns: { k: columns.k, v: { type: "integer", ...v } } });
  const around = (first, centre) => Array.from({ length: 40 }, (_, n) => `${first + n},${centre + (n % 5)}`);
  const before = having({ not_in: [11, 5001], zscore: 3 });
  await load(before, csv(...around(100, 10), "1,5001"), { to });
  await load(before, csv(...around(200, 5000), "2,11"), { to });
  for (const rule of [{ zscore: 3 }, { mad: 3.5 }]) {
    const { tables, rows } = await replay(having(rule), { to, dryRun: true });
    expect(tables.t).toMatchObject({ published: 16, quarantined: 2 });
    expect(rows?.filter((row) => !row.released).map((row) => row.line)).toEqual([42, 42]);
  }
});

test("each row is read as its own input was spelled, unless the contract now declares otherwise", async () => {
  const to = await freshDestination("folder");
  const having = (v, d = {}) =>
    defineContract({
      ...shape,
      columns: { k: columns.k, v: { type: "float", ...v }, d: { type: "date", ...d } },
    });
  const inputs = [
    file("br.csv", "k;v;d\n1;0,5;31/01/2026\n2;1.234;01/02/2026\n5;0,5;03/02/26"),
    file("us.csv", "k,v,d\n3,0.5,01/31/2026\n4,1.234,01/02/2026"),
  ];
  await load(having({ max: 1 }), inputs, { to });
  await replay(having({}), { to });
  await replay(having({}, { date_format: "%d/%m/%y" }), { to });
  expect(await column(to, "select v || ' ' || d from t where k in (2, 4, 5) order by k")).toEqual([
    "1234.0 2026-02-01",
    "1.234 2026-01-02",
    "0.5 2026-02-03",
  ]);
});

test("neither a NUL nor a record that had no cells is released altered", async () => {
  const to = await freshDestination("folder");
  const text = { type: "text", nullable: true } as const;
  const having = (read) => defineContract({ name: "t", read, breaker, columns: { a: text, b: text } });
  const input = Buffer.from("a,b\nx,a\0b\ny,S\xe3o\n1,2,3\nok,ok\nok,ok\nok,ok", "latin1");
  await load(having({}), file("in.csv", input), { to });
  const out = join(folder(), "fix.xlsx");
  await exportQuarantine({ on: to, out });
  for (const from of [undefined, out]) {
    const { status, tables } = await replay(having({}), { to, from });
    expect([status, tables.t.quarantined]).toEqual(["unchanged", 3]);
    expect(tables.t.notices.join()).toMatch(/not judged: 2 records/);
  }
  await editCells(out, { A3: "y", B3: "São" });
  await replay(having({ strip_nul: true }), { to, from: out });
  expect(await column(to, "select b from t where a <> 'ok' order by a")).toEqual(["ab", "São"]);
  expect(await column(to, "select dq_raw from quarantine.t")).toEqual(["1,2,3"]);
});

test("a replay records what it nullifies, and keeps the manifest's counts", async () => {
  const to = await freshDestination("folder");
  await load(strict, csv("1,1", "2,two"), { to });
  const v = { type: { value: "integer", on_fail: "nullify" }, nullable: true } as const;
  await replay(defineContract({ ...shape, columns: { ...columns, v } }), { to });
  expect(await sql("select value, dq_line from _crivo.findings", { on: to })).toEqual([
    { value: "two", dq_line: 3 },
  ]);
  expect(JSON.parse(readFileSync(join(to, "manifest.json"), "utf8")).tables.t).toMatchObject({
    read: 2,
    rows: 2,
    quarantined: 0,
  });
});

test("the commands", async () => {
  const cwd = folder({ "c.yml": readFileSync(PACK) });
  const run = (...args) => crivo(args, { cwd, env: { CRIVO_DEST: "out" } });
  await load(PACK, transactions(), { to: join(cwd, "out"), format: "csv" });
  expect((await run("quarantine", "export", "c.yml")).stdout).toMatch(
    /Wrote 6 rows .* transactions-quarantine.xlsx/,
  );
  expect(await run("quarantine", "export")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/may hold corrections/),
  });
  await editCells(join(cwd, "transactions-quarantine.xlsx"), { C2: "101.00" });
  const dry = await run("replay", "c.yml", "--from", "transactions-quarantine.xlsx", "--dry-run");
  expect(dry.code).toBe(0);
  expect(dry.stdout).toMatch(
    /✓ passes .*day.csv:2 .*\n +amount: "-101.00" → "101.00"\n +✗ fails currency.in/,
  );
  expect(
    JSON.parse((await run("replay", "c.yml", "--from", "transactions-quarantine.xlsx", "--json")).stdout),
  ).toMatchObject({
    status: "published",
    tables: { transactions: { read: 6, published: 1, quarantined: 5 } },
  });
  expect((await run("quarantine", "discard", "transactions", "--rule", "check_anomalia_zscore")).stdout).toBe(
    "transactions: 2 rows discarded, 3 left in the quarantine.\n",
  );
});
