import { join } from "node:path";
import { expect, test } from "vitest";
import { check, defineContract, load, readContract, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { duckdb } from "../support/duckdb.js";
import { file, folder } from "../support/files.js";
import { workbook } from "../support/workbook.js";

const having = (v, read = {}) =>
  defineContract({
    name: "t",
    read,
    breaker: { max_quarantined: "100%" },
    columns: { item_name: { type: "text" }, v: { nullable: true, ...v } },
  });
const money = { type: "decimal(9,2)" };
const csv = (...values) => file("in.csv", ["item_name;v", ...values.map((value) => `a;${value}`)].join("\n"));
const xlsx = async (...values) =>
  file("in.xlsx", await workbook({ Sheet: [["item_name", "v"], ...values.map((value) => ["a", value])] }));

async function loaded(contract, input) {
  const to = join(folder(), "out");
  const { tables } = await load(contract, input, { to });
  const values = async (table) => (await sql(`select v from ${table}`, { on: to })).map((row) => row.v);
  return { ...tables.t, good: await values("t"), bad: await values("quarantine.t") };
}

test.each([
  ["decimal(9,2)", ["-7.25", "-1234.50", "1234.50", "-7.25"]],
  ["float", [-7.25, -1234.5, 1234.5, -7.25]],
])(
  "a %s takes a true minus sign, a trailing one and narrow spaces, but not two signs",
  async (type, good) => {
    expect(
      await loaded(
        having({ type }),
        csv("\u22127,25", "1.234,5-", "1\u202f234,5", "(7,25)", "-7,25-", "7-2", "-"),
      ),
    ).toMatchObject({
      good,
      bad: ["-7,25-", "7-2", "-"],
    });
  },
);

test("a workbook's error cell is a value that fails, not an empty cell", async () => {
  expect(await loaded(having(money), await xlsx(1.5, "#DIV/0!", "#N/A", null))).toMatchObject({
    good: ["1.50", null],
    bad: ["#DIV/0!", "#N/A"],
  });
});

test("a workbook's numbers read alike, whether stored as numbers or as text", async () => {
  expect((await loaded(having(money), await xlsx(1.5, "1.200", "2,5"))).good).toEqual([
    "1.50",
    "1200.00",
    "2.50",
  ]);
  expect((await loaded(having(money), await xlsx(1.5, "1,200.5"))).good).toEqual(["1.50", "1200.50"]);
  expect((await check(having(money), await xlsx(1.5, "1.200"))).error).toMatch(
    /in.xlsx:3: .*ambiguous. Set decimal/,
  );
  expect((await loaded(having(money, { decimal: "," }), await xlsx(1.5, "1.200"))).good).toEqual([
    "1.50",
    "1200.00",
  ]);
});

test.each([",", "."])("under decimal: %j, a typed number may have an exponent", async (decimal) => {
  const contract = having({ type: "decimal(38,8)" }, { decimal });
  const numbers = [1.5e-7, -2.5e21, 1.234];
  const parquet = join(folder(), "in.parquet");
  await duckdb(`copy (select 'a' as item_name, unnest([${numbers}]::double[]) as v) to '${parquet}'`);
  // A JavaScript number past 2^53 fails an exact type, so the record gives a bigint.
  const objects = [1.5e-7, -25n * 10n ** 20n, 1.234].map((v) => ({ item_name: "a", v }));
  for (const input of [parquet, objects, await xlsx(...numbers)]) {
    expect((await loaded(contract, input)).good).toEqual([
      "0.00000015",
      "-2500000000000000000000.00000000",
      "1.23400000",
    ]);
  }
  const mixed = [1.5, 2.5, `1${decimal === "," ? "." : ","}000`].map((v) => ({ item_name: "a", v }));
  expect((await loaded(having(money, { decimal }), mixed)).good).toEqual(["1.50", "2.50", "1000.00"]);
});

test("a space after each separator is dropped only where the header has it too", async () => {
  const text = having({ type: "text" });
  expect((await loaded(text, file("in.csv", 'item_name, v\na, x\na, "y, z"\na, \na,w'))).good).toEqual([
    "x",
    "y, z",
    null,
    "w",
  ]);
  expect((await loaded(text, file("in.csv", "item_name,v\na, x"))).good).toEqual([" x"]);
});

test("a contract in another encoding is refused, since its accents would match no cell", async () => {
  const yaml = Buffer.from("name: t\ncolumns:\n  v: { type: text, in: [São] }", "latin1");
  await expect(readContract(file("c.yml", yaml))).rejects.toThrow(/not UTF-8/);
});

test("a header may spell a name in words", async () => {
  expect((await check(having(money), file("in.csv", "Item Name,V\na,1"))).tables.t.published).toBe(1);
});

test.each([
  [{ type: "date" }, "46024", /day number/],
  [{ type: "date" }, "02/01/26", /two-digit year/],
  [{ type: "integer" }, "1,23457E+13", /exponent/],
  [money, "Total", /skip_rows/],
  [{ ...money, currency: "R$" }, "US$ 5,00", /currency/],
  [{ type: "text", in: ["BRL"] }, " BRL", /trim: true/],
  [{ type: "text", in: ["BRL"] }, "brl", /case: upper/],
  [{ type: "text", in: ["São"] }, "São".normalize("NFD"), /NFD/],
])("%j names the cause for %j", async (column, value, cause) => {
  expect((await check(having(column), csv(value))).tables.t.notices).toEqual([expect.stringMatching(cause)]);
});

test("the host's zone and locale change nothing, from infer through replay", async () => {
  const rows = [
    "ID;Início;Instante;Preço",
    "1;08/03/2026 02:30;2026-11-01T01:30:00-04:00;1.234,50",
    "2;31/12/2026 23:59;2026-01-01T00:00:00Z;0,50",
  ];
  const outputs = await Promise.all(
    [
      { TZ: "America/New_York", LC_ALL: "C" },
      { TZ: "Pacific/Kiritimati", LC_ALL: "tr_TR.UTF-8" },
    ].map(async (env) => {
      const cwd = folder({ "março (2)/ação.csv": rows.join("\n") });
      const run = async (...args) =>
        (await crivo(args, { cwd, env: { ...env, CRIVO_DEST: "saída" } })).stdout;
      const yaml = await run("infer", "março (2)/ação.csv");
      await run(
        "load",
        file("c.yml", yaml.replace("type: integer", "type: integer, min: 2")),
        "março (2)",
        "--accept",
      );
      await run("quarantine", "export");
      await run("replay", file("c.yml", yaml), "--from", "acao-quarantine.xlsx");
      return run("sql", "select id, inicio, instante, preco from acao order by id");
    }),
  );
  const table =
    "id\tinicio\tinstante\tpreco\n1\t2026-03-08 02:30:00\t2026-11-01 05:30:00+00\t1234.50\n2\t2026-12-31 23:59:00\t2026-01-01 00:00:00+00\t0.50\n";
  expect(outputs).toEqual([table, table]);
});
