import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { check, defineContract, infer, load, sql } from "../../src/index.js";
import { notes } from "../../src/report/summary.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";
import { sift } from "../support/gate.js";

const times = (count, cell) => Array.from({ length: count }, (_, n) => (cell.call ? cell(n) : cell));
const csv = (cells, header = "v") => [`id;${header}`, ...cells.map((cell, id) => `${id};${cell}`)].join("\n");
const id = { type: "integer" };
const contractOf = (type, more = {}) => defineContract({ name: "t", columns: { id, v: { type } }, ...more });
const values = async (on) =>
  (await sql("select distinct cast(v as varchar) as v from t order by 1", { on })).map(({ v }) => v);

onEachDestination((fresh) => {
  test.each([
    ["a cell that fails", "integer", [...times(20, (n) => `${n + 1}.000`), "2.5"]],
    ["one typo among 399", "decimal(12,3)", [...times(399, (n) => `2.${101 + n}`), "2,5"]],
  ])("%s proves no decimal mark", async (_, type, cells) => {
    const input = file("in.csv", csv(cells));
    const { error } = await load(contractOf(type), input, { to: await fresh() });
    expect(error).toMatch(/in the column "v" is ambiguous.*Set decimal/);
    expect((await check(contractOf(type), input)).error).toBe(error);
  });

  test("a day that equals its month is no proof, in its file or for the next", async () => {
    const [contract, to] = [contractOf("date"), await fresh()];
    await load(contract, file("1.csv", csv(["01/01/2026"])), { to });
    expect((await load(contract, file("2.csv", csv(["01/02/2026"])), { to })).error).toMatch(/ambiguous/);
    const same = times(600, "01/01/2026");
    await load(contract, file("3.csv", csv([...same, "01/02/2026", "01/13/2026", ...same])), { to });
    expect(await values(to)).toEqual(["2026-01-01", "2026-01-02", "2026-01-13"]);
  });

  test.each([
    ["append", ["2026-02-28", "2026-03-05", "2026-03-06"]],
    ["replace", ["2026-03-06"]],
  ])("one typo does not overturn what an earlier load proved: %s", async (mode, days) => {
    const [contract, to] = [contractOf("date", { mode }), await fresh()];
    const run = (cells) => load(contract, file("in.csv", csv(cells)), { to });
    await run(times(100, "28/02/2026"));
    const { t } = (await run([...times(100, "05/03/2026"), "05/30/2026"])).tables;
    expect(t).toMatchObject({ published: 100, quarantined: 1 });
    expect(notes(t)).toContain("Undeclared formats: v %d/%m/%Y (as in an earlier load).");
    await run(times(100, "06/03/2026"));
    expect((await run([...times(100, "07/03/2026"), "05/30/2026", "05/31/2026"])).error).toMatch(/ambiguous/);
    expect(await values(to)).toEqual(days);
  });
});

test("a column that proves nothing follows the file's other columns, if they agree", async () => {
  const [date, amount] = [{ type: "date" }, { type: "decimal(9,3)" }];
  const columns = { id, a: date, b: date, c: amount, d: amount };
  const { good, table } = await sift(csv(["01/02/2026;01/13/2026;1.234;2,5"], "a;b;c;d"), columns);
  expect(good).toMatchObject([{ a: "2026-01-02", c: "1234.000" }]);
  expect(table.readings).toContainEqual({ column: "c", format: ",", basis: "file" });
  const split = await sift(csv(["1.234;2,5;2.5"], "a;b;c"), { id, a: amount, b: amount, c: amount });
  expect(split.error).toMatch(/"1.234" in the column "a" is ambiguous/);
});

test("the rows between the samples count too", async () => {
  const ends = times(500, (n) => (n < 30 ? "13/01/2026" : "01/02/2026"));
  const between = (count) =>
    sift(csv([...ends, ...times(count, "01/14/2026"), ...ends]), { id, v: { type: "date" } });
  expect((await between(6)).table).toMatchObject({ published: 1000, quarantined: 6 });
  expect((await between(7)).error).toMatch(/ambiguous/);
  expect((await between(600)).error).toMatch(/one way in the first and last rows, and another between/);
  const late = await sift(csv([...times(600, "1"), "12.000", ...times(600, "1")]), { id, v: id });
  expect(late.error).toMatch(/"12.000" in the column "v" is ambiguous/);
});

test.each([".", ","])(
  "a number with too many places is not taken for thousands on a tie: %s",
  async (mark) => {
    const { good } = await sift(csv([`1${mark}005`, `1${mark}5`]), { id, v: { type: "decimal(9,2)" } });
    expect(good).toEqual([{ id: 1, v: "1.50" }]);
  },
);

test.each([
  ["decimal(12,2)", [...times(192, "5.899"), ...times(8, "5.89")]],
  ["decimal(12,2)", [...times(30, "7"), "1.005"]],
  ["decimal(12,2)", [...times(30, "3.500"), "2.125", "2.126"]],
  ["integer", [...times(30, "7"), "2.500"]],
])("a value too fine for %s is not taken for thousands: %#", async (type, cells) => {
  expect((await sift(csv(cells), { id, v: { type } })).error).toMatch(/is ambiguous/);
  const beside = csv(
    cells.map((cell) => `${cell};1.5`),
    "v;w",
  );
  const { good } = await sift(beside, { id, v: { type }, w: { type: "float" } });
  const fitting = cells.filter((cell) => ["5.89", "7", "3.500"].includes(cell));
  expect(good.map(({ v }) => Number(v))).toEqual(fitting.map(Number));
});

test("whole numbers in groups prove thousands, unless another column proves a decimal point", async () => {
  const cells = ["1.500", "2.000", "12.345"];
  expect((await sift(csv(cells), { id, v: id })).good.map(({ v }) => v)).toEqual([1500, 2000, 12345]);
  const beside = csv(
    cells.map((cell) => `${cell};1.5`),
    "v;w",
  );
  expect((await sift(beside, { id, v: id, w: { type: "float" } })).error).toMatch(/"v" is ambiguous/);
});

test("one date proves a small file, unless it scatters the days of one month", async () => {
  const ending = (last) =>
    sift(csv([...times(16, (n) => `0${2 + (n % 8)}/01/2026`), last]), { id, v: { type: "date" } });
  expect((await ending("25/01/2026")).good[0].v).toBe("2026-01-02");
  expect((await ending("01/13/2026")).error).toMatch(/is ambiguous/);
});

test("a few proofs do not overturn an earlier load, in their file or for the next", async () => {
  const [contract, to] = [contractOf("date"), await freshDestination("folder")];
  const run = (cells) => load(contract, file("in.csv", csv(cells)), { to });
  await run(times(30, "31/12/2025"));
  expect((await run(["02/01/2026", "02/01/2026", "01/25/2026"])).error).toMatch(/is ambiguous/);
  await run(["01/25/2026"]);
  expect((await run(["02/01/2026"])).error).toMatch(/is ambiguous/);
  await run(["01/26/2026", "01/27/2026", "01/02/2026"]);
  expect(await values(to)).toEqual(["2025-12-31", "2026-01-02", "2026-01-25", "2026-01-26", "2026-01-27"]);
});

test("a stray date among ISO dates is quarantined", async () => {
  const { reasons } = await sift(csv([...times(10, "2026-01-02"), "01/02/2026"]), {
    id,
    v: { type: "date" },
  });
  expect(reasons).toEqual(["12 v.type"]);
});

test.each([
  [[...times(399, "2.101"), "2,5"], 'v: { type: text } # "2.101" is ambiguous'],
  [[...times(100, "05/03/2026"), "05/30/2026"], 'v: { type: text } # "05/03/2026" is ambiguous'],
  [["01/01/2026"], "v: { type: date }"],
  [
    times(3000, (n) => (n === 2501 ? "01/02/2026" : "01/01/2026")),
    'v: { type: text } # "01/02/2026" is ambiguous',
  ],
  [times(30_000, (n) => (n > 2501 && n < 2522 ? "01/13/2026" : "01/02/2026")), 'date_format: "%m/%d/%Y"'],
])("infer declares only a proved format: %#", async (cells, line) => {
  expect((await infer(file("t.csv", csv(cells)))).yaml).toContain(line);
});

test("the transactions pack splits a small dirty file", async () => {
  const rows = ["1,ABC-00001,10.00,BRL", "2,ABC-00002,12.00,USD", "3,abc,11.00,BRL", "4,ABC-00004,9.00,XXX"];
  const header = "transaction_id,customer_id,amount,currency,created_at";
  const input = file("t.csv", [header, ...rows.map((row) => `${row},2026-01-02 10:00:00`)].join("\n"));
  const pack = file("transactions.yml", readFileSync("packs/transactions/transactions.yml"));
  expect(await load(pack, input, { to: await freshDestination("folder") })).toMatchObject({
    status: "published",
    tables: { transactions: { published: 2, quarantined: 2 } },
  });
});

const two = (n) => String(n).padStart(2, "0");
/** For each type, the nth value that is clear or doubtful: as published, and as written in either format. */
const WRITERS = {
  date: (n, isClear) => {
    const [day, month] = [two(isClear ? 13 + (n % 15) : 7 + (n % 6)), two(1 + (n % 5))];
    return [`2026-${month}-${day}`, `${day}/${month}/2026`, `${month}/${day}/2026`];
  },
  "decimal(12,3)": (n, isClear) => {
    const [whole, part] = [1 + (n % 900), isClear ? "5" : "125"];
    return [`${whole}.${part.padEnd(3, "0")}`, `${whole}.${part}`, `${whole},${part}`];
  },
  integer: (n, isClear) => {
    const groups = [1 + (n % 900), ...(isClear ? ["250", "000"] : ["000"])];
    return [Number(groups.join("")), groups.join(","), groups.join(".")];
  },
};

test("in one true format, in any order and with a few typos, values are true or the file is refused", async () => {
  const column = fc.record({
    type: fc.constantFrom(...Object.keys(WRITERS)),
    format: fc.constantFrom(1, 2),
    clear: fc.constantFrom(0, 1, 5, 19, 40, 1500),
    doubtful: fc.constantFrom(70, 100, 1500),
    typos: fc.nat(3),
    order: fc.constantFrom("as listed", "reversed", "mixed"),
    turn: fc.nat(3000),
  });
  await fc.assert(
    fc.asyncProperty(column, async ({ type, format, clear, doubtful, typos, order, turn }) => {
      const cell = (isClear, as) => (n) => ({
        truth: WRITERS[type](n, isClear)[0],
        text: WRITERS[type](n, isClear)[as],
      });
      const cells = [
        ...times(typos, cell(true, 3 - format)),
        ...times(doubtful, cell(false, format)),
        ...times(clear, cell(true, format)),
      ];
      if (order === "reversed") cells.reverse();
      const placed =
        order === "mixed"
          ? cells
              .map((each, n) => [(n * 7919 + turn) % 3011, each])
              .sort((a, b) => a[0] - b[0])
              .map(([, each]) => each)
          : cells;
      const { good, error } = await sift(csv(placed.map(({ text }) => text)), { id, v: { type } });
      const isProved = clear >= 10 * typos && (clear >= 20 || 20 * clear >= doubtful);
      if (!isProved) return void expect(error).toMatch(/is ambiguous/);
      expect(good).toHaveLength(clear + doubtful);
      expect(good.map(({ v }) => v)).toEqual(good.map((row) => placed[row.id].truth));
    }),
    { seed: 12, numRuns: 40 },
  );
}, 120_000);
