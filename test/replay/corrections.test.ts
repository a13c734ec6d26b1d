import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, exportQuarantine, load, replay, sql } from "../../src/index.js";
import { file, folder } from "../support/files.js";
import { hasPython } from "../support/python.js";
import { editCells, sheetRows } from "../support/workbook.js";

const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;

/** Quarantines a row for each value, for a fault in another column. `save` writes them back with that fault mended. */
async function quarantined(column, values: string[]) {
  const contract = defineContract({
    name: "t",
    breaker: { max_quarantined: "100%" },
    columns: { n: { type: "integer" }, ok: { type: "text", in: ["yes"] }, v: { nullable: true, ...column } },
  });
  const to = join(folder(), "out");
  await load(
    contract,
    file("in.csv", ["n,ok,v", ...values.map((value, n) => `${n},no,${quoted(value)}`)].join("\n")),
    { to },
  );
  const ids = (await sql("select dq_id from quarantine.t order by dq_line", { on: to })).map(
    (row) => row.dq_id,
  );
  const save = (cells: string[]) =>
    file(
      "fix.csv",
      [
        "dq_id;V;ok;n;my notes",
        ...cells.map((cell, n) => `${ids[n]};${quoted(cell)};yes;${n};`).reverse(),
        ";;;;",
      ].join("\r\n"),
    );
  const published = async () => (await sql("select v from t order by n", { on: to })).map((row) => row.v);
  return { contract, to, ids, save, published };
}

test.each<[string, object, [original: string, saved: string, published: unknown][]]>([
  [
    "text",
    { type: "text" },
    [
      ["01310", "1310", "01310"],
      ["01310", "1311", "1311"],
      ["+5511999990000", "5511999990000", "+5511999990000"],
      ["12345678000195", "1,23457E+13", "12345678000195"],
      ["12345678901234567", "12345678901234500", "12345678901234567"],
      ["12345678901234567", "12345678901234568", "12345678901234568"],
      ["1.10", "1,1", "1.10"],
      ["3/4", "03/abr", "3/4"],
      ["2026-01-02", "02/01/2026", "2026-01-02"],
      ["true", "TRUE", "true"],
      ["a\r\nb", "a\nb", "a\r\nb"],
      ["Łódź", "?ód?", "Łódź"],
      ["=1+1", "'=1+1", "=1+1"],
      ["=1+1", "'=2+2", "=2+2"],
      ["'quoted", "''quoted", "'quoted"],
      ["gone", "", null],
    ],
  ],
  [
    "decimals",
    { type: "decimal(18,3)" },
    [
      ["12.50", "12,5", "12.500"],
      ["1,200", "1,2", "1200.000"],
      ["1234567890.12", "1234567890", "1234567890.120"],
      ["7.5", "1.234,5", "1234.500"],
      ["7.5", "8.25", "8.250"],
      ["100", "10", "10.000"],
      ["19.989999999999998", "19.99", "19.990"],
    ],
  ],
  [
    "times, saved in Brazil",
    { type: "timestamp" },
    [
      ["2026-01-02 10:11:12", "02/01/2026 10:11", "2026-01-02 10:11:12"],
      ["2026-01-02 10:11:12", "02/01/26 10:11", "2026-01-02 10:11:12"],
      ["2026-01-02 10:11:12", "01/02/2026 10:11", "2026-02-01 10:11:00"],
      ["2026-01-02 10:11:12", "2026-01-02 10:11:00", "2026-01-02 10:11:00"],
      ["yesterday", "03/04/2026", "2026-04-03 00:00:00"],
    ],
  ],
  [
    "times, saved in the United States",
    { type: "timestamp" },
    [
      ["2026-01-02 15:11:12", "1/2/2026 3:11 PM", "2026-01-02 15:11:12"],
      ["yesterday", "3/4/2026", "2026-03-04 00:00:00"],
    ],
  ],
  [
    "day-first dates, saved in the United States",
    { type: "date", date_format: "%d/%m/%Y" },
    [
      ["01/02/2026", "1/2/2026", "2026-02-01"],
      ["31/02/2026", "3/4/2026", "2026-04-03"],
      ["31/02/2026", "2026-02-28", "2026-02-28"],
    ],
  ],
])("a spreadsheet's reformatting is undone, and a person's edit is kept: %s", async (_, column, cases) => {
  const { contract, to, save, published } = await quarantined(
    column,
    cases.map(([original]) => original),
  );
  await replay(contract, { to, from: save(cases.map(([, saved]) => saved)) });
  expect(await published()).toEqual(cases.map(([, , value]) => value));
});

test.each([
  [{ type: "text" }, "01310", "1310", "1310"],
  [{ type: "text", pattern: "[1-9].*" }, "01310", "1310", "1310"],
  [{ type: "decimal(18,2)" }, "1234567890.12", "1234567890", "1234567890.00"],
  [{ type: "timestamp" }, "2026-01-02 10:11:12", "2026-01-02 10:11", "2026-01-02 10:11:00"],
])(
  "a change that a person or a spreadsheet may have made counts only in xlsx: %j",
  async (column, original, saved, value) => {
    const { contract, to, save, published } = await quarantined(column, [original]);
    const { rows } = await replay(contract, { to, from: save([saved]) });
    expect(rows).toMatchObject([{ released: false, failures: ["v.unclear_edit"] }]);
    const out = join(folder(), "fix.xlsx");
    await exportQuarantine({ on: to, out });
    await editCells(out, { B2: "yes", C2: saved });
    await replay(contract, { to, from: out });
    expect(await published()).toEqual([value]);
  },
);

test("a file whose rows cannot be told apart, or whose date is ambiguous, is refused with its line", async () => {
  const { contract, to, ids, save } = await quarantined({ type: "date" }, ["soon"]);
  const errorOf = async (...lines) =>
    (await replay(contract, { to, from: file("fix.csv", lines.join("\n")) })).error;
  const row = `${ids[0]},0,yes,2026-01-01`;
  expect(await errorOf("dq_id,n,ok,v", row, row)).toMatch(/fix.csv:3: dq_id \S+ is also on line 2/);
  expect(await errorOf("dq_id,n,ok,v", row, ",1,yes,2026-01-01")).toMatch(/fix.csv:3: the row has no dq_id/);
  expect(await errorOf("dq_id,n,ok,v", `${row},more`)).toMatch(/fix.csv:2: the row has too many fields/);
  expect(await errorOf("n,ok,v", "0,yes,2026-01-01")).toMatch(/missing column "dq_id". Keep every column/);
  expect((await replay(contract, { to, from: save(["03/04/2026"]) })).error).toMatch(
    /fix.csv:2: "03\/04\/2026" in the column "v" is ambiguous/,
  );
  const stale = await replay(contract, { to, from: file("fix.csv", "dq_id,n,ok,v\nother-1,0,yes,") });
  expect([stale.status, stale.tables.t.notices[0]]).toEqual([
    "unchanged",
    expect.stringMatching(/no longer has their dq_id: 1 row/),
  ]);
});

test("an ambiguous edit is read only by a proved format", async () => {
  const same = await quarantined({ type: "date" }, ["01/01/2026"]);
  const { error } = await replay(same.contract, { to: same.to, from: same.save(["03/04/2026"]) });
  expect(error).toMatch(/"03\/04\/2026" in the column "v" is ambiguous/);

  const typo = await quarantined({ type: "date" }, Array(41).fill("soon"));
  const from = typo.save([...Array(40).fill("05/03/2026"), "05/30/2026"]);
  expect((await replay(typo.contract, { to: typo.to, from })).error).toMatch(/is ambiguous/);

  const proved = await quarantined({ type: "date" }, ["01/13/2026"]);
  await replay(proved.contract, { to: proved.to, from: proved.save(["03/04/2026"]) });
  expect(await proved.published()).toEqual(["2026-03-04"]);

  const amounts = await quarantined({ type: "decimal(9,3)" }, ["7.5", "7.5"]);
  await replay(amounts.contract, { to: amounts.to, from: amounts.save(["2,345", "1,5"]) });
  expect(await amounts.published()).toEqual(["2.345", "1.500"]);

  // The edits use both marks, so the doubtful one stays in quarantine.
  const mixed = await quarantined({ type: "decimal(9,3)" }, Array(4).fill("7.5"));
  await replay(mixed.contract, { to: mixed.to, from: mixed.save(["2,345", "1,5", "2,5", "3.5"]) });
  expect(await mixed.published()).toEqual(["1.500", "2.500", "3.500"]);

  const split = await quarantined({ type: "decimal(9,3)" }, ["1.5", "2.5", "3,5"]);
  await replay(split.contract, { to: split.to, from: split.save(["7.125", "2.5", "3,5"]) });
  expect(await split.published()).toEqual(["2.500"]);
});

test.skipIf(!hasPython)(
  "any text goes through both kinds of export unchanged, and none as a formula",
  async () => {
    const values = [
      "=1+1",
      "@x",
      "'a",
      " pad ",
      "<b>&amp;",
      "a\r\nb\tc",
      "\u0001\uffff",
      "_x0041_",
      "😀",
      "007",
      "x".repeat(40_000),
    ];
    const { contract, to } = await quarantined({ type: "text" }, values);
    const [xlsx, csv] = ["fix.xlsx", "fix.csv"].map((name) => join(folder(), name));
    for (const out of [xlsx, csv]) {
      await exportQuarantine({ on: to, out });
      const { rows } = await replay(contract, { to, from: out, dryRun: true });
      expect(rows?.map((row) => row.changes)).toEqual(values.map(() => []));
    }
    expect((await sheetRows(xlsx)).map((row) => row.v)).toEqual(values.with(-1, `${"x".repeat(16_000)}…`));
    expect(readFileSync(csv, "utf8")).toMatch(
      /^\ufeffn,ok,v,dq_errors,dq_id,dq_source,dq_line,dq_batch,dq_raw\n0,no,'=1\+1,/,
    );
  },
);

test("a number cell is never taken for thousands, and a sensitive cell is not shown", async () => {
  const { contract, to, published } = await quarantined({ type: "decimal(9,3)", sensitive: true }, [
    "0,5",
    "1,5",
    "2,5",
  ]);
  const out = join(folder(), "fix.xlsx");
  await exportQuarantine({ on: to, out });
  await editCells(out, { B2: "yes", C2: 1.234, B3: "yes", C3: "1.234", B4: "yes", C4: "7,5" });
  const { rows } = await replay(contract, { to, from: out });
  expect(rows?.[0].changes).toEqual([{ column: "ok", from: "no", to: "yes" }, { column: "v" }]);
  expect(await published()).toEqual(["1.234", "1234.000", "7.500"]);
});

test("a change to a cell that the workbook cut does not lose the rest of it", async () => {
  const { contract, to } = await quarantined({ type: "text" }, ["x".repeat(20_000)]);
  const out = join(folder(), "fix.xlsx");
  await exportQuarantine({ on: to, out });
  await editCells(out, { B2: "yes", C2: `y${"x".repeat(15_999)}…` });
  expect((await replay(contract, { to, from: out })).rows).toMatchObject([{ failures: ["v.unclear_edit"] }]);
});

test("a workbook that a spreadsheet made from a CSV export does not publish a code without its zeros", async () => {
  const { contract, to } = await quarantined({ type: "text" }, ["01310"]);
  const out = join(folder(), "fix.xlsx");
  await exportQuarantine({ on: to, out });
  await editCells(out, { B2: "yes", C2: 1310 });
  expect((await replay(contract, { to, from: out })).rows).toMatchObject([{ failures: ["v.unclear_edit"] }]);
});

test("a NUL in a corrected cell fails it, as in a load", async () => {
  const { contract, to, save, published } = await quarantined({ type: "text" }, ["a", "b"]);
  const { rows } = await replay(contract, { to, from: save(["a\0", "c"]) });
  expect(rows.map(({ released }) => released)).toEqual([true, false]);
  expect(await published()).toEqual(["c"]);
});

test("a spreadsheet's rounding does not mend a number with too many places", async () => {
  const { contract, to, save } = await quarantined({ type: "decimal(18,2)" }, ["1234567890.125"]);
  expect((await replay(contract, { to, from: save(["1234567890"]) })).status).toBe("unchanged");
});
